package taildir

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace/millrace/core/component/componenttest"
)

func TestHeadersComeFromTheFirstGroupThatMatches(t *testing.T) {
	r := newRig(t, "app.log", "filegroups=f all", "filegroups.all=@/.*[.]log", "headers.f.team.name=web", "headers.f.path=hidden",
		"headers.all.byteoffset=own", "fileHeader=true", "fileHeaderKey=path", "byteOffsetHeader=true")
	r.append("app.log", "a\n")
	r.append("db.log", "b\n")
	r.start()
	r.expect("a", "b")
	r.append("app.log", "c\n")
	r.rename("app.log", "app.log.1")
	r.expect("c")
	for i, want := range []map[string]string{
		{"team.name": "web", "path": r.path("app.log"), "byteoffset": "0"},
		{"path": r.path("db.log"), "byteoffset": "own"},
		{"team.name": "web", "path": r.path("app.log"), "byteoffset": "2"},
	} {
		if got := r.intake.Events()[i].Headers; !maps.Equal(got, want) {
			t.Errorf("event %d: got %v, want %v", i, got, want)
		}
	}
}

func TestSkipToEndSkipsOnlyWhatANewGroupFinds(t *testing.T) {
	r := newRig(t, ".*[.]log", "skipToEnd=true")
	r.append("a.log", "old\nunfin")
	r.append("a.txt", "old\n")
	r.start()
	r.append("a.log", "ished\n")
	r.append("b.log", "appeared\n")
	r.expect("unfinished", "appeared")
	r.stop()
	r.append("c.log", "appeared while down\n")
	r.set("filegroups=f g", "filegroups.g=@/a.txt")
	r.start()
	r.append("a.txt", "new\n")
	r.expect("appeared while down", "new")
}

func TestAFileThatThePatternNoLongerHasIsLeftAlone(t *testing.T) {
	r := newRig(t, ".*")
	r.append("a.log", "a\n")
	r.append("b.log", "b\n")
	r.start()
	r.expect("a", "b")
	r.set("filegroups.f=@/a.log")
	r.restart()
	r.append("a.log", "c\n")
	r.append("b.log", "d\n")
	r.expect("c")
}

func TestABusyFileStarvesNoOther(t *testing.T) {
	r := newRig(t, ".*")
	busy := numbered("one of very many lines ", 50_000)
	r.append("busy.log", asLines(busy))
	r.append("quiet.log", "quiet\n")
	r.start()
	r.round()
	if got := r.intake.Bodies(); !slices.Contains(got, "quiet") || len(got) > len(busy)/2 {
		t.Errorf("the first round gave %d lines, the last of them %q", len(got), got[len(got)-1])
	}
}

func TestBusyFilesWithNamesLikeGenerationsTakeTurns(t *testing.T) {
	r := newRig(t, ".*")
	r.start()
	for range 2 {
		r.append("worker.1.log", asLines(numbered("one of very many lines ", 50_000)))
		r.append("worker.2.log", "quiet\n")
		r.look()
		r.round()
		r.clock = r.clock.Add(2 * handover)
	}
	if !slices.Contains(r.intake.Bodies(), "quiet") {
		t.Error("the second file has had no turn")
	}
}

func TestThousandsOfFilesNeedFewHandles(t *testing.T) {
	r := newRig(t, ".*", "maxOpenFiles=8")
	want := numbered("file", 2000)
	for _, name := range want {
		r.append(name, name+"\n")
	}
	before, _ := os.ReadDir("/dev/fd")
	r.start()
	r.expect(want...)
	if after, _ := os.ReadDir("/dev/fd"); len(after) > len(before)+8 || r.intake.Sends() > 1 {
		t.Errorf("%d more files are open, after %d batches", len(after)-len(before), r.intake.Sends())
	}
}

func TestAMissingFolderIsAwaitedAndItsPositionsAreKept(t *testing.T) {
	r := newRig(t, "logs/app.log", "maxOpenFiles=0")
	r.start()
	if len(r.setup.Health.Problems()) != 1 {
		t.Errorf("health shows %v", r.setup.Health.Problems())
	}
	r.must(os.Mkdir(r.path("logs"), 0o755))
	r.append("logs/app.log", "1\n")
	r.expect("1")
	r.rename("logs", "unmounted")
	r.expect()
	r.pass(2 * memory)
	r.restart()
	r.rename("unmounted", "logs")
	r.append("logs/app.log", "2\n")
	r.expect("2")
	if len(r.setup.Health.Problems()) != 0 {
		t.Errorf("health shows %v", r.setup.Health.Problems())
	}
}

func TestWhatCannotBeReadShowsInHealthWhileOthersGoOn(t *testing.T) {
	r := newRig(t, ".*")
	r.must(os.Symlink("loop", r.path("loop")))
	r.must(os.Mkdir(r.path("folder"), 0o755))
	r.append("app.log", "1\n")
	r.start()
	r.expect("1")
	if problems := r.setup.Health.Problems(); len(problems) != 1 || problems["reading "+r.path("loop")] == "" {
		t.Errorf("health shows %v", problems)
	}
}

func TestPositionsMoveOnlyWhenAllBeforeIsSafe(t *testing.T) {
	for _, c := range []struct {
		safe  []int
		again []string
	}{{nil, []string{"0", "1", "2"}}, {[]int{1, 2}, []string{"0", "1", "2"}}, {[]int{2, 0}, []string{"1", "2"}}, {[]int{2, 1, 0}, nil}} {
		r := newRig(t, "app.log")
		r.intake.HoldSafe = true
		r.start()
		for _, line := range []string{"0", "1", "2"} {
			r.append("app.log", line+"\n")
			r.expect(line)
		}
		for _, i := range c.safe {
			r.intake.Held()[i]()
		}
		r.restart()
		r.expect(c.again...)
	}
}

func TestDeletedFilesAreForgotten(t *testing.T) {
	r := newRig(t, ".*")
	r.append("app.log", "1\n")
	r.start()
	r.expect("1")
	r.remove("app.log")
	r.pass(time.Hour)
	r.expect()
	r.pass(2 * memory)
	r.save()
	if saved, err := r.source.ledger.load(); err != nil || len(saved.Trails) > 0 {
		t.Errorf("got %v, %v", saved, err)
	}
}

func TestANameThatIsNotUTF8KeepsItsPosition(t *testing.T) {
	r := newRig(t, ".*")
	if err := os.WriteFile(r.path("caf\xE9 \"\\"), []byte("1\n"), 0o644); err != nil {
		t.Skip(err)
	}
	r.start()
	r.expect("1")
	r.restart()
	r.expect()
}

func TestTheSavedFormatOfVersion1IsRead(t *testing.T) {
	r := newRig(t, "app.log")
	l := newLedger(r.build())
	l.file.Path = filepath.Join("testdata", "v1", "taildir.json")
	saved, err := l.load()
	r.must(err)
	if len(saved.Trails) != 1 || !slices.Equal(saved.Groups, []text{`/var/log/app/.*\.log`}) {
		t.Fatalf("got %+v", saved)
	}
	got := saved.Trails[0]
	holds, err := got.isIn(strings.NewReader(asLines(numbered("line ", 400))))
	if err != nil || !holds || got.Offset != 2590 || got.Inode != 1234 || got.Born != 1700000000e9 || got.Copy.Inode != 1235 ||
		got.Path != "/var/log/app/caf\xE9.log.1" || got.Name != "/var/log/app/caf\xE9.log" {
		t.Errorf("got %+v, which is in its file: %v, %v", got, holds, err)
	}
}

func TestDamagedPositionsAreRefusedWithAWayOut(t *testing.T) {
	r := newRig(t, "app.log")
	r.append("app.log", "1\n")
	r.start()
	r.expect("1")
	path := r.source.ledger.file.Path
	r.stop()
	content, err := os.ReadFile(path)
	r.must(err)
	r.must(os.WriteFile(path, []byte(strings.Replace(string(content), `"offset":2`, `"offset":3`, 1)), 0o600))
	if err := r.build().Open(); err == nil || !strings.Contains(err.Error(), path+": its checksum is wrong; remove") {
		t.Errorf("got %v", err)
	}
}

func TestMistakesInTheSettingsAreNamed(t *testing.T) {
	for setting, want := range map[string]string{
		"filegroups.f=@/*.log":     "such as .*[.]log",
		"filegroups.f=@/":          "names only a folder",
		"filegroups.f=@":           "names a folder",
		`filegroups.f="@/a"`:       "quotes",
		"filegroups.f=@/app*.log":  "* repeats",
		"filegroups.f=@/.*/a.log":  "only the file name may be a pattern",
		"filegroups.f=@/missing/a": "will wait",
		"filegroups=g":             "no group has files",
		"filegroups=F":             "letter case",
		"filegroups.g=@/a":         "does not list g",
		"headers.g.a=b":            "does not list g",
		"headers.f=b":              "headers.GROUP.NAME",
		"inputCharset=klingon":     "unknown character set",
		"multiline.startPattern=a multiline.continuePattern=b": "remove one",
	} {
		r := newRig(t, "app.log")
		r.set(strings.Fields(setting)...)
		_, err := Declaration.Build(r.values, r.setup)
		if got := fmt.Sprint(err, r.setup.Advisor); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %q", setting, got, want)
		}
	}
}

func TestARunningSourceSavesAsItGoesAndAtItsStop(t *testing.T) {
	r := newRig(t, "app.log", "backoffSleepIncrement=1", "writePosInterval=1")
	s := r.build()
	stop := componenttest.RunSource(t, s, r.intake)
	r.append("app.log", "1\n")
	componenttest.WaitFor(t, "the position", func() bool {
		saved, _ := newLedger(s).load()
		return len(saved.Trails) == 1 && saved.Trails[0].Offset == 2
	})
	r.append("app.log", "2\n")
	r.intake.Await(t, 2)
	stop()
	r.start()
	r.expect("1", "2")
}

func TestAnIdleSaverSleepsUntilThereIsNews(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "app.log")
		r.start()
		stopping, turn := make(chan struct{}), make(chan bool, 1)
		go func() { turn <- r.saver.awaitTurn(minSaveInterval, stopping) }()
		time.Sleep(time.Hour)
		synctest.Wait()
		if len(turn) > 0 {
			t.Fatal("it woke with nothing to save")
		}
		if close(stopping); <-turn {
			t.Error("it takes a turn at the stop")
		}
	})
}

func TestAnIdleSaverStillSavesWhatComesLate(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, "app[.]log.*", "positionFile=@/flume.json")
		r.intake.HoldSafe = true
		r.start()
		r.source.stopSaving = r.source.ledger.startSaving()
		defer r.crash()
		expectSaved := func(after time.Duration, name string, offset int64) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			saved, err := r.source.ledger.load()
			if err != nil || len(saved.Trails) != 1 || saved.Trails[0].Path != text(r.path(name)) || saved.Trails[0].Offset != offset {
				t.Fatalf("got %+v, %v; want %s at %d", saved, err, name, offset)
			}
		}
		for _, line := range []string{"1", "2"} {
			r.append("app.log", line+"\n")
			r.expect(line)
		}
		expectSaved(time.Hour, "app.log", 0)
		r.intake.Held()[0]()
		expectSaved(0, "app.log", 2)
		r.intake.Held()[1]()
		expectSaved(r.source.config.SaveInterval, "app.log", 4)
		// The second position came too soon for Flume's file, and no news follows it.
		time.Sleep(mirrorInterval)
		synctest.Wait()
		if got := r.content("flume.json"); !strings.Contains(got, `"pos":4`) {
			t.Errorf("positionFile has %s", got)
		}
		time.Sleep(time.Hour)
		r.rename("app.log", "app.log.1")
		r.expect()
		expectSaved(r.source.config.SaveInterval, "app.log.1", 4)
	})
}
