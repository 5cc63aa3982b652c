//go:build integration

package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
)

// A feed sends numbered events through spooldir, a memory channel and an hdfs sink, which
// writes text and does not roll unless its settings say otherwise.
type feed struct {
	*workspace
	agent       *agent
	sent, files int
}

// newFeed takes settings as "key = value". Those that start with "a1." are not the sink's.
func newFeed(t *testing.T, destination string, settings ...string) *feed {
	f := &feed{workspace: newWorkspace(t)}
	f.mkdir("spool", "conf")
	f.configure(destination, settings...)
	return f
}

func (f *feed) configure(destination string, settings ...string) {
	conf := `a1.sources = r1
a1.channels = c1
a1.sinks = k1
a1.sources.r1.type = spooldir
a1.sources.r1.spoolDir = @DIR@/spool
a1.sources.r1.pollDelay = 20
a1.sources.r1.channels = c1
a1.channels.c1.type = memory
a1.sinks.k1.type = hdfs
a1.sinks.k1.channel = c1
a1.sinks.k1.hdfs.path = ` + destination + `
a1.sinks.k1.hdfs.fileType = DataStream
a1.sinks.k1.hdfs.rollCount = 0
a1.sinks.k1.hdfs.rollSize = 0
a1.sinks.k1.hdfs.rollInterval = 0
`
	for _, setting := range settings {
		if !strings.HasPrefix(setting, "a1.") {
			conf += "a1.sinks.k1."
		}
		conf += setting + "\n"
	}
	f.write("agent.conf", conf)
}

// configureHadoop takes settings as NAME=VALUE.
func (f *feed) configureHadoop(settings ...string) {
	f.write("conf/core-site.xml", siteFile(settings...))
}

func (f *feed) begin(args ...string) *feed {
	f.t.Helper()
	f.agent = f.start(append([]string{"agent", "-c", "conf", "-f", "agent.conf"}, args...)...)
	return f
}

func feedEvent(n int) string {
	return fmt.Sprintf("event %d of a row that is long enough to fill blocks, %[1]d\n", n)
}

// send hands events over, and returns at once.
func (f *feed) send(count int) {
	var lines []byte
	for range count {
		lines = append(lines, feedEvent(f.sent)...)
		f.sent++
	}
	f.files++
	f.writeBytes("staged", lines)
	f.move("staged", fmt.Sprintf("spool/%04d", f.files))
}

// deliver returns when these events and all before them are committed.
func (f *feed) deliver(count int) {
	f.t.Helper()
	f.send(count)
	f.agent.await("the events to be delivered", func() bool { return len(f.glob("spool/*.COMPLETED")) == f.files })
}

// audit has Hadoop read a folder, which must hold every event, in order and in closed files.
// It returns the number of repeats. One may come early: files are written side by side, and a
// kill can leave a later one whole though none of them was committed.
func (f *feed) audit(c *cluster, dir string) (repeats int) {
	f.t.Helper()
	next := 0
	for line := range strings.Lines(c.readText(f.t, dir)) {
		number, _, _ := strings.Cut(strings.TrimPrefix(line, "event "), " ")
		switch n, _ := strconv.Atoi(number); {
		case line != feedEvent(n) || n >= f.sent:
			f.t.Fatalf("read %.100q where event %d is next", line, next)
		case n != next:
			repeats++
		default:
			next++
		}
	}
	if next != f.sent {
		f.t.Fatalf("read %d events of %d", next, f.sent)
	}
	return repeats
}

// finish stops the agent, and wants every event exactly once.
func (f *feed) finish(c *cluster, dir string) {
	f.t.Helper()
	f.agent.stop()
	if strings.Contains(f.agent.log(), "the next start") {
		f.begin() // A busy machine can take longer over a lease than a stop may.
		c.awaitOpenFiles(f.agent, dir, 0)
		f.agent.stop()
	}
	if repeats := f.audit(c, dir); repeats > 0 {
		f.t.Errorf("%d events are repeated", repeats)
	}
}

// spool hands a file to a spooldir source, and returns once that has marked it as done: with
// memory channels, when every sink has committed its events.
func (w *workspace) spool(a *agent, name string, content []byte) {
	w.t.Helper()
	w.writeBytes("staged", content)
	w.move("staged", name)
	a.await(name+" to be delivered", func() bool { return len(w.glob(name+".COMPLETED")) > 0 })
}
