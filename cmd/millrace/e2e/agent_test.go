package e2e

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

const pollInterval = 20 * time.Millisecond

// An agent is a running process of the binary. It is killed when its test ends, and its log is
// shown if that has failed.
type agent struct {
	t       *testing.T
	cmd     *exec.Cmd
	logPath string
	ended   chan struct{}
}

// start runs the binary, and returns once it has logged that the agent is up.
func (w *workspace) start(args ...string) *agent {
	w.t.Helper()
	a := w.launch(args...)
	a.awaitLog("agent started")
	return a
}

// launch runs the binary, and returns at once.
func (w *workspace) launch(args ...string) *agent {
	w.t.Helper()
	return w.launchTo(nil, args...)
}

func (w *workspace) launchTo(stdout io.Writer, args ...string) *agent {
	w.t.Helper()
	a := &agent{
		t:       w.t,
		cmd:     w.command(w.t.Context(), args),
		logPath: filepath.Join(w.t.TempDir(), "stderr"),
		ended:   make(chan struct{}),
	}
	stderr, err := os.Create(a.logPath)
	must(w.t, err)
	defer stderr.Close()
	a.cmd.Stdout, a.cmd.Stderr = stdout, stderr
	must(w.t, a.cmd.Start())
	go func() {
		_ = a.cmd.Wait() // ProcessState has the outcome.
		close(a.ended)
	}()
	w.t.Cleanup(func() {
		<-a.ended
		if w.t.Failed() {
			w.t.Logf("log of %s:\n%s", a.cmd, a.log())
		}
	})
	return a
}

// log returns what the agent has written to standard error so far.
func (a *agent) log() string {
	a.t.Helper()
	content, err := os.ReadFile(a.logPath)
	must(a.t, err)
	return string(content)
}

func (a *agent) hasEnded() bool {
	select {
	case <-a.ended:
		return true
	default:
		return false
	}
}

// eventually reports whether the condition came true before the agent or the patience ended.
func (a *agent) eventually(condition func() bool) bool {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(pollInterval) {
		ended := a.hasEnded()
		if holds := condition(); holds || ended {
			return holds
		}
	}
	return false
}

// await fails the test unless the condition comes true.
func (a *agent) await(what string, condition func() bool) {
	a.t.Helper()
	if a.eventually(condition) {
		return
	}
	if a.hasEnded() {
		a.t.Fatalf("waiting for %s: the agent ended (%s)", what, a.cmd.ProcessState)
	}
	a.t.Fatalf("waiting for %s: gave up after %s", what, patience)
}

func (a *agent) awaitLog(text string) {
	a.t.Helper()
	a.await(`"`+text+`" in the log`, func() bool { return strings.Contains(a.log(), text) })
}

// stop sends SIGTERM, which must end the agent with status 0.
func (a *agent) stop() {
	a.t.Helper()
	if a.hasEnded() {
		a.t.Fatalf("the agent ended by itself (%s)", a.cmd.ProcessState)
	}
	must(a.t, a.cmd.Process.Signal(syscall.SIGTERM))
	a.await("the agent to end", a.hasEnded)
	if !a.cmd.ProcessState.Success() {
		a.t.Fatalf("after SIGTERM: %s, want exit status 0", a.cmd.ProcessState)
	}
}
