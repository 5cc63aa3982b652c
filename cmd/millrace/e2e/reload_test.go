package e2e

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// edit rewrites a.conf, which the agent must take.
func (a *agent) edit(w *workspace, text string) {
	a.t.Helper()
	if !a.reload(func() { w.replace("a.conf", []byte(w.expand(text))) }) {
		a.t.Fatal("the change was refused")
	}
}

func TestAFileThatDoesNotCheckLeavesTheFlowAlone(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow)
	a := w.start("agent", "-f", "a.conf")
	p := w.connect("@PORT@")
	for _, text := range []string{
		textFlow + intercepting("type = regex_filter; regex = x") + "a1.sinks.k1.type = hfds\n",
		strings.ReplaceAll(textFlow, "a1.", "a2."),
		"",
	} {
		if a.reload(func() { w.write("a.conf", text) }) {
			t.Errorf("the agent took %q", text)
		}
		p.send("row")
	}
	a.awaitLog(`a.conf:15: a1.sinks.k1: unknown sink type "hfds"`)
	a.stop()
	w.expectContents("out/*", "row\nrow\nrow\n")
}

func TestHalfAFileIsNotTakenWhileItsWriterHoldsIt(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	filter := intercepting("type = regex_filter; regex = secret; excludeEvents = true")
	w.write("a.conf", textFlow+filter)
	w.write("b.conf", textFlow)
	a := w.start("agent", "-f", "a.conf")
	clock := w.start("agent", "-f", "b.conf", "-Da1.sources.r1.port=0")

	file, err := os.Create(w.path("a.conf"))
	must(t, err)
	_, err = file.WriteString(w.expand(textFlow))
	must(t, err)
	for range 2 {
		clock.reload(func() { w.write("b.conf", w.read("b.conf")+"\n") })
	}
	w.sendTCP("@PORT@", "secret\nopen\n")
	a.reload(func() {
		_, err = file.WriteString(filter)
		must(t, errors.Join(err, file.Close()))
	})
	clock.stop()
	a.stop()
	w.expectContents("out/*", "open\n")
}

func TestOnlyWhatChangedRestartsAndChannelsKeepTheirEvents(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.blockOutput()
	w.write("a.conf", textFlow+"a1.channels.c1.capacity = 2\n")
	a := w.start("agent", "-f", "a.conf")
	p := w.connect("@PORT@")
	p.send("1")
	p.send("2")
	a.edit(w, textFlow+"a1.channels.c1.capacity = 3\n")
	p.send("3")
	mended := textFlow + "a1.sinks.k1.sink.directory = @DIR@/mended\na1.sinks.k1.sink.rollInterval = 0\n"
	a.edit(w, mended)
	p.send("4")
	a.edit(w, mended+intercepting("type = search_replace; searchPattern = x; replaceString = 5"))
	p.send("x")
	a.stop()
	w.expectContents("mended/*", "1\n2\n3\n4\n5\n")
	if files, listens := len(w.glob("mended/*")), strings.Count(a.log(), "listening"); files != 1 || listens != 1 {
		t.Errorf("the sink began %d files, and the source listened %d times", files, listens)
	}
}

func TestAChangedSourceKeepsItsSocketAndItsPeers(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow)
	a := w.start("agent", "-f", "a.conf")
	p := w.connect("@PORT@")
	p.send("a long line")

	var enough atomic.Bool
	var knocking sync.WaitGroup
	address, knocks := w.address("@PORT@"), 0
	knocking.Go(func() {
		for ; !enough.Load(); knocks++ {
			conn, err := net.Dial("tcp", address)
			if err != nil {
				t.Error(err)
				return
			}
			_, _ = io.WriteString(conn, "k\n")
			_ = conn.(*net.TCPConn).CloseWrite()
			_, _ = io.Copy(io.Discard, conn)
			conn.Close()
			time.Sleep(time.Millisecond) // Ports would run out.
		}
	})
	for _, length := range []string{"7", "6", "5"} {
		a.edit(w, textFlow+"a1.sources.r1.max-line-length = "+length+"\n")
	}
	enough.Store(true)
	knocking.Wait()
	p.send("a long line")
	if got := w.sendTCP("@PORT@", "a long line\n"); !strings.HasPrefix(got, "FAILED") {
		t.Errorf("a new peer's long line was answered %q", got)
	}

	a.edit(w, strings.ReplaceAll(textFlow, "r1", "renamed"))
	w.sendTCP("@PORT@", "k\n")
	a.stop()
	if got := w.contents("out/*"); strings.Count(got, "k\n") != knocks+1 || strings.Count(got, "long") != 2 {
		t.Errorf("%d of %d knocks arrived, and %d long lines", strings.Count(got, "k\n"), knocks+1, strings.Count(got, "long"))
	}
}

func TestASourceWhoseNewPortIsTakenKeepsItsOldOne(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow)
	a := w.start("agent", "-f", "a.conf")
	taken, err := net.Listen("tcp", w.address("@PORT2@"))
	must(t, err)
	if a.reload(func() { w.write("a.conf", textFlow+"a1.sources.r1.port = @PORT2@\n") }) {
		t.Error("the change counts as made")
	}
	w.sendTCP("@PORT@", "old\n")
	taken.Close()
	a.reload(a.hangUp)
	w.sendTCP("@PORT2@", "new\n")
	if !canBind(w.expand("@PORT@")) {
		t.Error("the old port is still held")
	}
	a.stop()
	w.expectContents("out/*", "old\nnew\n")
}

func TestASpoolIsReadOnceThroughChangesOfItsSourceAndChannel(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	const narrow = spooling + "a1.channels.c1.capacity = 1\na1.sources.r1.pollDelay = 1\n"
	rows := numbered("row ", 3_000_000)
	w.write("a.conf", narrow)
	w.writeBytes("spool/rows", []byte(rows))
	a := w.start("agent", "-f", "a.conf", "--no-reload-conf")
	for i := range 6 {
		text := strings.ReplaceAll(narrow, "c1", fmt.Sprint("c", i/2)) + fmt.Sprintln("a1.sources.r1.pollDelay =", 2+i)
		w.write("a.conf", text)
		if !a.reload(a.hangUp) {
			t.Fatal("the change was refused")
		}
	}
	a.await("the file to be complete", func() bool { return len(w.glob("spool/rows.COMPLETED")) == 1 })
	a.stop()
	names := w.glob("out/*")
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(firstNumber(w.read(a)), firstNumber(w.read(b))) })
	var got strings.Builder
	for _, name := range names {
		got.WriteString(w.read(name))
	}
	if got.String() != rows {
		t.Errorf("%d lines of 3000000 arrived in %q", strings.Count(got.String(), "\n"), names)
	}
}

func firstNumber(rows string) (n int) {
	_, _ = fmt.Sscanf(rows, "row %d", &n)
	return n
}

func TestARemovedChannelsEventsComeBackWithIt(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	unblock := w.blockOutput()
	full := textFlow + "a1.channels.c1.capacity = 1\n"
	w.write("a.conf", full)
	a := w.start("agent", "-f", "a.conf")
	p := w.connect("@PORT@")
	p.send("1")
	var waiting sync.WaitGroup
	waiting.Go(func() { p.send("2") })
	a.edit(w, strings.NewReplacer("c1", "c2", "/out", "/other").Replace(textFlow))
	waiting.Wait()
	a.awaitLog("declare it again")
	p.send("3")
	unblock()
	a.edit(w, full)
	a.stop()
	if got := w.contents("out/*") + w.contents("other/*"); got != "1\n2\n3\n" {
		t.Errorf("got %q", got)
	}
}

func TestAChangedSourceReadsNothingAgainThatWaitsInAChannel(t *testing.T) {
	t.Parallel()
	for _, name := range []string{"r1", "renamed"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			w := newWorkspace(t)
			unblock := w.blockOutput()
			w.write("a.conf", spooling)
			w.write("spool/a", "1\n2\n")
			a := w.start("agent", "-f", "a.conf")
			a.awaitLog("delivery fails")
			for _, delay := range []string{"1", "2"} {
				a.edit(w, strings.ReplaceAll(spooling+"a1.sources.r1.pollDelay = "+delay+"\n", "r1", name))
			}
			w.expect(1, "status", "hand-over\n", name+" reads nothing until what was read before the reload is delivered")
			unblock()
			a.awaitLog(name + ": started with new settings")
			if pause := w.status().Components[0].Pause; pause != nil {
				t.Errorf("the source has started, and still %s", pause.Reason)
			}
			w.write("b", "3\n")
			w.move("b", "spool/b")
			a.await("the next file", func() bool { return len(w.glob("spool/b.COMPLETED")) == 1 })
			a.stop()
			w.expectContents("out/*", "1\n2\n3\n")
		})
	}
}

func TestAStopInTheMiddleOfASourcesChangeRepeatsNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	unblock := w.blockOutput()
	w.write("a.conf", spooling+"a1.channels.c1.capacity = 1\n")
	rows := numbered("row ", 200_000)
	w.writeBytes("spool/a", []byte(rows))
	a := w.start("agent", "-f", "a.conf")
	a.awaitLog("delivery fails")
	w.write("a.conf", spooling+"a1.channels.c1.capacity = 2\na1.sources.r1.pollDelay = 1\n")
	a.awaitLog("took its new settings")
	must(t, a.cmd.Process.Signal(syscall.SIGTERM))
	a.awaitLog("stopping")
	unblock()
	a.await("the agent to end", a.hasEnded)
	a = w.start("agent", "-f", "a.conf")
	a.await("the file to be complete", func() bool { return len(w.glob("spool/a.COMPLETED")) == 1 })
	a.stop()
	w.expectContents("out/*", rows)
}

func TestWhatAnEarlierChannelHeldIsReadAgainWhenItIsRemoved(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.blockOutput()
	w.write("a.conf", spooling)
	w.write("spool/a", "1\n2\n")
	a := w.start("agent", "-f", "a.conf")
	a.awaitLog("delivery fails")
	second := strings.NewReplacer("c1", "c2", "k1", "k2", "/out", "/other").Replace(spooling)
	a.edit(w, spooling+second+"a1.channels = c1 c2\na1.sinks = k1 k2\n")
	a.edit(w, second)
	a.await("the file to be complete", func() bool { return len(w.glob("spool/a.COMPLETED")) == 1 })
	a.stop()
	w.expectContents("other/*", "1\n2\n")
}
