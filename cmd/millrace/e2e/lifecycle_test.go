package e2e

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// hurry stops an agent without its grace period.
func (a *agent) hurry() {
	a.t.Helper()
	must(a.t, a.cmd.Process.Signal(syscall.SIGTERM))
	a.awaitLog("stopping")
	a.stop()
}

func (a *agent) kill() {
	a.t.Helper()
	must(a.t, a.cmd.Process.Kill())
	<-a.ended
}

// blockOutput puts a file where the sink's folder should be.
func (w *workspace) blockOutput() (unblock func()) {
	w.write("out", "")
	return func() {
		must(w.t, os.Remove(w.path("out")))
		w.mkdir("out")
	}
}

const spooling = `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = spooldir
a1.sources.r1.spoolDir = @DIR@/spool
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = file_roll
a1.sinks.k1.sink.directory = @DIR@/out
a1.sinks.k1.channel = c1
`

func TestABusyPortIsExit1AndNothingIsTakenIn(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.mkdir("out")
	w.write("spool/rows", "row\n")
	w.write("a.conf", spooling+`a1.sources = r1 r2
a1.sources.r2.type = netcat
a1.sources.r2.bind = 127.0.0.1
a1.sources.r2.port = @PORT@
a1.sources.r2.channels = c1
`)
	taken, err := net.Listen("tcp", w.address("@PORT@"))
	must(t, err)
	defer taken.Close()
	w.expect(1, "agent -f a.conf", "a1.sources.r2", "127.0.0.1:@PORT@", "in use")
	if len(w.glob("out/*")) > 0 || len(w.glob("spool/rows")) != 1 {
		t.Errorf("the agent half started: %q", w.glob("*/*"))
	}
}

func TestASecondAgentOnOneStateFolderIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.mkdir("out", "spool")
	w.write("a.conf", spooling)
	a := w.start("agent", "-f", "a.conf", "--state-dir", "own")
	w.expect(1, "agent -f a.conf --state-dir own", "already running")
	a.stop()
	info, err := os.Stat(w.path("own"))
	must(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the state folder has mode %v", info.Mode())
	}
}

func TestADestinationThatIsDownIsRetriedAndHoldsTheSenderBack(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	unblock := w.blockOutput()
	w.write("a.conf", textFlow+"a1.channels.c1.capacity = 10\n")
	a := w.start("agent", "-f", "a.conf")
	rows := numbered("row ", 200_000)
	answers := make(chan string)
	go func() {
		defer close(answers)
		answers <- w.sendTCP("@PORT@", rows)
	}()
	a.awaitLog("unhealthy")
	must(t, a.cmd.Process.Signal(syscall.SIGHUP))
	a.awaitLog("reloaded")
	select {
	case <-answers:
		t.Fatal("a full channel took every row")
	default:
	}
	unblock()
	if got := strings.Count(<-answers, "OK"); got != 200_000 {
		t.Errorf("%d rows were answered", got)
	}
	a.stop()
	if w.contents("out/*") != rows || !strings.Contains(a.log(), "recovered") {
		t.Errorf("%d bytes of %d arrived, or their order changed", len(w.contents("out/*")), len(rows))
	}
}

func TestAStopSavesWhatCannotBeDelivered(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	unblock := w.blockOutput()
	w.write("a.conf", textFlow)
	w.write("moved.conf", textFlow)
	rows := numbered("row ", 5000)
	a := w.start("agent", "-f", "a.conf")
	w.sendTCP("@PORT@", rows)
	a.stop()

	elsewhere := w.start("agent", "-f", "moved.conf")
	elsewhere.awaitLog("left undelivered events under another path")
	elsewhere.stop()
	w.start("agent", "-f", "a.conf").kill()

	unblock()
	for range 2 {
		w.start("agent", "-f", "a.conf").stop()
		if got := w.contents("out/*"); got != rows {
			t.Fatalf("%d lines of 5000 arrived, or their order changed", strings.Count(got, "\n"))
		}
	}
}

func TestASpooledFileOutlivesAKillAndAStop(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	unblock := w.blockOutput()
	rows := numbered("row ", 50_000)
	w.write("spool/rows", rows)
	w.write("a.conf", spooling)
	for _, end := range []func(*agent){(*agent).kill, (*agent).hurry} {
		a := w.start("agent", "-f", "a.conf")
		a.awaitLog("unhealthy")
		end(a)
	}
	unblock()
	a := w.start("agent", "-f", "a.conf")
	a.await("the file to be complete", func() bool { return len(w.glob("spool/rows.COMPLETED")) == 1 })
	a.stop()
	if got := w.contents("out/*"); got != rows {
		t.Errorf("%d lines of 50000 arrived, or their order changed", strings.Count(got, "\n"))
	}
}

func TestAFullOptionalChannelHoldsNothingBack(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.mkdir("out")
	w.write("blocked", "")
	rows := numbered("row ", 200_000)
	w.write("spool/rows", rows)
	w.write("a.conf", spooling+`a1.channels = c1 c2
a1.sinks = k1 k2
a1.sources.r1.channels = c1 c2
a1.sources.r1.selector.optional = c2
a1.channels.c2.type = memory
a1.channels.c2.capacity = 1
a1.sinks.k2.type = file_roll
a1.sinks.k2.sink.directory = @DIR@/blocked
a1.sinks.k2.channel = c2
`)
	a := w.start("agent", "-f", "a.conf")
	a.await("the file to be complete", func() bool { return len(w.glob("spool/rows.COMPLETED")) == 1 })
	a.hurry()
	if w.contents("out/*") != rows || !strings.Contains(a.log(), "missed_by_optional=") {
		t.Error("rows are missing, or what the optional channel missed was not counted")
	}
}

func TestFailedAndRefusedEventsAreDeadLettersAndUnmappedOnesAreCounted(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = http
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = @PORT@
a1.sources.r1.channels = c1
a1.sources.r1.selector.type = multiplexing
a1.sources.r1.selector.header = to
a1.sources.r1.selector.mapping.c1 = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = hdfs
a1.sinks.k1.hdfs.path = file://@DIR@/out/%Y
a1.sinks.k1.hdfs.fileType = DataStream
a1.sinks.k1.channel = c1
`+intercepting(`type = regex_extractor; regex = year (\\S+); serializers = s; serializers.s.name = timestamp; serializers.s.type = millis; serializers.s.pattern = yyyy`))
	a := w.start("agent", "-f", "a.conf")
	status := w.post("@PORT@", "/", "application/json", `[
		{"headers": {"to": "c1"}, "body": "year 2001"},
		{"headers": {"to": "c1"}, "body": "year \u001b[2J"},
		{"headers": {"to": "c1", "timestamp": "noon"}, "body": "undated"},
		{"headers": {"to": "nowhere"}, "body": "unmapped"},
		{"headers": {"to": "c1"}, "body": "year 2002"}]`)
	a.awaitLog("kept as a dead letter")
	a.stop()
	if got := w.contents(filepath.Join("out", "200?", "*")); status != 200 || got != "year 2001\nyear 2002\n" || !strings.Contains(a.log(), "selector in=4 out=3 filtered=1") {
		t.Errorf("status %d, delivered %q", status, got)
	}
	listed := w.expect(0, "dead-letters list -n a1", "a1.sources.r1.interceptors.i1", "a1.sinks.k1", `"undated"`).stdout
	if strings.Count(listed, "\n") != 2 || strings.Contains(listed+a.log(), "\x1b") {
		t.Errorf("listed:\n%q", listed)
	}
	w.expect(0, "dead-letters list --json", `"headers":{"timestamp":"noon","to":"c1"},"body":"undated"`)
	w.expect(0, "dead-letters purge -n a1", "deleted 2 letters")
	if left := w.expect(0, "dead-letters list -n a1").stdout; left != "" {
		t.Errorf("after a purge: %s", left)
	}
}

func TestAStopKeepsTheLinesOfALogThatWasTruncatedMeanwhile(t *testing.T) {
	t.Parallel()
	for _, capacity := range []string{"1", "1000"} {
		w := newWorkspace(t)
		unblock := w.blockOutput()
		w.write("app.log", "old 1\nold 2\n")
		w.write("a.conf", strings.Replace(spooling, "spooldir\na1.sources.r1.spoolDir = @DIR@/spool", `taildir
a1.sources.r1.filegroups = g
a1.sources.r1.filegroups.g = @DIR@/app.log
a1.channels.c1.capacity = `+capacity, 1))
		a := w.start("agent", "-f", "a.conf")
		a.awaitLog("unhealthy")
		w.write("app.log", "new\n")
		a.hurry()

		unblock()
		a = w.start("agent", "-f", "a.conf")
		a.await("the new line", func() bool { return strings.Contains(w.contents("out/*"), "new") })
		a.stop()
		w.expectContents("out/*", "old 1\nold 2\nnew\n")
	}
}
