package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"unicode"

	"github.com/millrace/millrace/core/status"
)

// viewer is a command that runs on, with its output in a file.
type viewer struct {
	*agent
	w    *workspace
	file string
}

func (w *workspace) view(file string, args ...string) viewer {
	w.t.Helper()
	out, err := os.Create(w.path(file))
	must(w.t, err)
	defer out.Close()
	return viewer{w.launchTo(out, args...), w, file}
}

func (v viewer) output() string { return v.w.read(v.file) }

func (v viewer) awaitText(text string) {
	v.t.Helper()
	v.await(fmt.Sprintf("%q in %s", text, v.file), func() bool { return strings.Contains(v.output(), text) })
}

// feedUntil sends a line again and again, since a tap sees only what passes after it began.
func (v viewer) feedUntil(line string, condition func() bool) {
	v.t.Helper()
	v.await("the tap to see "+line, func() bool {
		v.w.sendTCP("@PORT@", line+"\n")
		return condition()
	})
}

func expectPlainText(t *testing.T, output string) {
	t.Helper()
	if strings.ContainsFunc(output, func(r rune) bool { return r != '\n' && unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) }) {
		t.Errorf("the output could steer a terminal: %q", output)
	}
}

func TestStatusSaysWhyNothingFlows(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.expect(2, "status", "no such agent")
	w.write("a.conf", textFlow+"a1.channels.c1.capacity = 3\n")
	unblock := w.blockOutput()
	a := w.start("agent", "-f", "a.conf")
	watcher := w.view("watched", "status", "--watch")
	w.expect(1, "status --link", "--http")

	w.sendTCP("@PORT@", numbered("row", 3))
	watcher.awaitText("blocked: ")
	w.expect(1, "status", "blocked: ", "k1: delivery fails: ", "@DIR@/out", "c1 is full", "holds 3, 100% full, oldest ", "unhealthy: a1.sinks.k1")
	unblock()
	a.awaitLog("recovered")
	a.await("the sink to be idle", func() bool { return w.status().Verdict == "idle" })
	w.expect(0, "status -n a1", "idle: nothing comes in")

	a.stop()
	w.expect(3, "status", "the agent a1 of @DIR@/a.conf is not running")
	w.expect(3, "status --json", `"verdict":"stopped"`)
	w.expect(3, "tap k1", "is not running")
	watcher.awaitText("stopped: ")

	a = w.start("agent", "-f", "a.conf", "--http", "@PORT2@")
	w.expect(0, "status --link", "http://127.0.0.1:@PORT2@/#token=")
	watcher.feedUntil("row", func() bool {
		_, afterStop, _ := strings.Cut(watcher.output(), "stopped: ")
		return strings.Contains(afterStop, "flowing: ")
	})
	expectPlainText(t, watcher.output())
	a.kill()
	w.expect(3, "status", "is not running")
}

func TestStatusAndTapPassOverStoppedAgentsOfTheSameName(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	for _, name := range []string{"stopped.conf", "killed.conf", "running.conf"} {
		w.write(name, textFlow)
	}
	w.start("agent", "-f", "stopped.conf").stop()
	w.start("agent", "-f", "killed.conf").kill()
	w.expect(2, "status", "several agents fit")

	a := w.start("agent", "-f", "running.conf")
	a.await("its status", func() bool { return w.run("status", "-n", "a1").status == 0 })
	w.expect(2, "tap", "name a component to watch")
	a.stop()
}

func TestTapShowsBothSidesAsText(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow+intercepting("type = static; key = city; value = Porto", "type = search_replace; searchPattern = old; replaceString = new"))
	a := w.start("agent", "-f", "a.conf")
	w.expect(2, "tap", "r1.i2  (a1.sources.r1.interceptors.i2)")
	w.expect(2, "tap K1", `did you mean "k1"?`)
	w.expect(2, "tap k1 --side up", "give in, out or both")

	const line = "old \x1b[31m\u009b\u202e\x7f"
	text := w.view("text", "tap", "i2", "--side", "both")
	lines := w.view("json", "tap", "a1.sinks.k1", "--json", "--count", "2")
	text.feedUntil(line, func() bool {
		return strings.Contains(text.output(), `in  {city=Porto} old \x1b[31m\u009b\u202e\x7f`+"\n") && strings.Contains(text.output(), "out {city=Porto} new ")
	})
	lines.feedUntil(line, lines.hasEnded)
	expectPlainText(t, text.output()+lines.output())
	if count := strings.Count(lines.output(), "\n"); count != 2 || !lines.cmd.ProcessState.Success() {
		t.Errorf("--count 2 printed %d lines, and ended with %s", count, lines.cmd.ProcessState)
	}
	for printed := range strings.Lines(lines.output()) {
		var sample status.Sample
		if must(t, json.Unmarshal([]byte(printed), &sample)); sample.Body != strings.Replace(line, "old", "new", 1) || sample.Side != status.Out {
			t.Errorf("the sample is %+v", sample)
		}
	}

	a.stop()
	if text.await("the tap to end", text.hasEnded); text.cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("after the agent, the tap ended with %s", text.cmd.ProcessState)
	}
}

func TestAViewerThatNeverReadsDoesNotHoldUpTheFlow(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow+"a1.sinks.k1.type = null\n"+intercepting("type = timestamp"))
	a := w.startMonitored()
	// Each of these prints one event, and then nobody reads its output.
	var pipes []*bufio.Reader
	for _, name := range []string{"r1", "i1", "c1", "k1"} {
		from, to, err := os.Pipe()
		must(t, err)
		defer from.Close()
		stuck, pipe := viewer{w.launchTo(to, "tap", name, "--side", "both", "--rate", "0"), w, ""}, bufio.NewReader(from)
		must(t, to.Close())
		printed := make(chan error, 1)
		go func() {
			_, err := pipe.ReadString('\n')
			printed <- err
		}()
		stuck.feedUntil("first", func() bool { return len(printed) > 0 })
		must(t, <-printed)
		pipes = append(pipes, pipe)
	}

	before := w.status().Components[0].In
	// This is many times what the pipe, the socket and the tap's queue hold.
	const count = 20_000
	w.sendTCP("@PORT@", numbered(strings.Repeat("x", 400), count))
	w.awaitMetrics(a, fmt.Sprint(`events_out_total{component="a1.sinks.k1",kind="sink"} `, before+count))

	// A viewer that reads again learns what it missed.
	told := make(chan bool, 1)
	go func() {
		lines, found := bufio.NewScanner(pipes[0]), false
		for !found && lines.Scan() {
			found = strings.HasSuffix(lines.Text(), " skipped)")
		}
		told <- found
	}()
	viewer{a, w, ""}.feedUntil("last", func() bool { return len(told) > 0 })
	if !<-told {
		t.Error("the viewer was not told of the events that it missed")
	}
	a.stop()
}
