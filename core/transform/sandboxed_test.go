package transform

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/sandbox/sandboxtest"
)

func TestAnEventThatStopsAGuestIsADeadLetterAndItsNeighboursGoOn(t *testing.T) {
	const quick = "sandbox.timeout = 300"
	for _, test := range []struct{ order, key, reason string }{
		{"fail", "", "as ordered"},
		{"panic", "", "panic: as ordered"},
		{"spin", quick, "ran out of time: a call may take 300ms and 1s for each MB (sandbox.timeout)"},
		{"sleep", quick, "ran out of time"},
		{"flood", quick, "ran out of time"},
		{"recurse", "", "nested its calls too deeply"},
		{"hoard", "sandbox.memory = 32", "ran out of memory: it may use 32 MiB (sandbox.memory)"},
		{"emit", "sandbox.memory = 16", "ran out of memory"},
		{"exit", "", "exited with status 0"},
	} {
		t.Run(test.order, func(t *testing.T) {
			keys := slices.DeleteFunc([]string{test.key}, func(key string) bool { return key == "" })
			r := newRig(t, loader, user("obey", keys...))
			r.send(t, "a", "drop", "b", test.order, "c")
			r.send(t, "d")
			expect(t, "passed", r.passed, "a", "b", "c", "d")
			if len(r.failed) != 1 || !strings.HasPrefix(r.failed[0], test.order+" @i0: ") || !strings.Contains(r.failed[0], test.reason) {
				t.Errorf("dead letters: %q, want one for %q", r.failed, test.reason)
			}
			if got := r.counters.Snapshot(); r.counters.Filtered.Load() != 1 || got["failed"] != 1 {
				t.Errorf("counted %v, want one filtered and one failed", got)
			}
			if lines := strings.Count(r.log.String(), "transform says"); lines > 2000 {
				t.Errorf("the guest got %d lines into the log", lines)
			}
		})
	}
}

func TestATrapIsLoggedWithTheGuestsStack(t *testing.T) {
	r := newRig(t, loader, user("obey"))
	r.send(t, "fail", "panic")
	r.send(t, "recurse")
	if log := r.log.String(); !strings.Contains(log, "main.recurse") || !strings.Contains(log, "main.obey") || strings.Contains(log, `\t`) {
		t.Errorf("the log lacks a function's name, or spells out a tab:\n%s", log)
	}
}

func TestOnErrorChoosesWhatBecomesOfAFailedEvent(t *testing.T) {
	for onError, want := range map[string][]string{"drop": {"a", "b"}, "pass": {"a", "fail", "exit", "b"}} {
		r := newRig(t, loader, user("obey", "onError = "+onError))
		r.send(t, "a", "fail", "exit", "b")
		expect(t, onError, r.passed, want...)
		expect(t, "dead letters", r.failed)
	}
}

func TestASlowTransformIsNotBlamedOnAnEvent(t *testing.T) {
	r := newRig(t, loader, user("obey", "sandbox.timeout = 500"))
	bodies := slices.Repeat([]string{"slow"}, 150)
	r.send(t, bodies...)
	expect(t, "passed", r.passed, bodies...)
	expect(t, "dead letters", r.failed)
}

func TestASlowTransformDoesNotHoldUpAStop(t *testing.T) {
	r := newRig(t, loader, user("obey", "sandbox.timeout = 500"))
	var batch event.Batch
	for range 2000 {
		batch.Add(0, []byte("slow"))
	}
	stop, halt := context.WithCancel(t.Context())
	defer halt()
	if err := r.chain.Run(stop, &batch, halting{r, halt}); err == nil || len(r.passed) == batch.Len() {
		t.Errorf("%d events passed after the stop, and the error is %v", len(r.passed), err)
	}
}

// halting is a rig that stops the agent once its calls have shrunk to be in time.
type halting struct {
	*rig
	halt func()
}

func (h halting) Pass(ctx context.Context, batch *event.Batch) error {
	if len(h.passed) > 200 {
		h.halt()
	}
	return h.rig.Pass(ctx, batch)
}

func TestADeadLetterIsWhatReachedItsPlace(t *testing.T) {
	r := newRig(t, loader, user("split"), user("obey"))
	r.send(t, "a fail b", "", "exit c")
	expect(t, "passed", r.passed, "a part=0", "b part=2", "c part=1")
	expect(t, "dead letters", r.failed, "fail part=1 @i1: as ordered", "exit part=0 @i1: the transform was stopped: exited with status 0")
}

func TestAGuestSeesNothingOfTheMachine(t *testing.T) {
	r := newRig(t, loader, user("obey"))
	r.send(t, "environment", "file", "socket", "hostname")
	expect(t, "passed", r.passed, "0", "true", "true", `the service "hostname" is not granted to this transform`)
}

func TestAGuestReadsANamedFileOnceAndOnlyWhileConfigured(t *testing.T) {
	path := filepath.Join(t.TempDir(), "words")
	if err := os.WriteFile(path, []byte("first"), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, loader, user("obey", "words = "+path))
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	r.send(t, "words", "exit", "words")
	expect(t, "passed", r.passed, "first late: true", "first late: true")
}

func TestAStatefulTransformSeesEveryEvent(t *testing.T) {
	r := newRig(t, loader, user("number"))
	var senders sync.WaitGroup
	for range 8 {
		senders.Go(func() {
			for range 25 {
				r.send(t, "x", "y")
			}
		})
	}
	senders.Wait()
	for n := 1; n <= 400; n++ {
		if !slices.Contains(r.passed, strconv.Itoa(n)) {
			t.Fatalf("no event was number %d", n)
		}
	}
}

func TestLostStateIsLogged(t *testing.T) {
	r := newRig(t, loader, user("number"))
	r.send(t, "x", "x")
	r.send(t, "exit", "x")
	expect(t, "passed", r.passed, "1", "2", "1")
	if !strings.Contains(r.log.String(), "lost its state") {
		t.Errorf("the log is\n%s", r.log.String())
	}
}

func TestALargeBatchKeepsItsOrder(t *testing.T) {
	r := newRig(t, loader, user("obey", "sandbox.memory = 24"))
	var bodies []string
	for n := range 400 {
		bodies = append(bodies, strconv.Itoa(n)+strings.Repeat(".", 100_000))
	}
	r.send(t, bodies...)
	if !slices.Equal(r.passed, bodies) {
		t.Errorf("%d of %d events passed, or their order changed; dead letters: %d", len(r.passed), len(bodies), len(r.failed))
	}
}

func TestAModuleThatCannotRunIsRefusedWithTheCause(t *testing.T) {
	file := func(content string) string {
		path := filepath.Join(t.TempDir(), "m.wasm")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return "type = wasm\nmodule = " + path
	}
	for keys, want := range map[string]string{
		"type = wasm":                       "module",
		"type = wasm\nmodule = absent.wasm": "no such file",
		file("package main"):                "WebAssembly",
		file("\x00asm\x01\x00\x00\x00"):     "does not export millrace_abi_v1",
		user("obey", "sha256 = sha256:1f"):  "64 hexadecimal digits",
		user("obey", "words = "+os.DevNull): "name an ordinary file",
		"type = wasm\nmodule = testdata":    "name an ordinary file",
		user("ohbey"):                       "holds: obey, split, number",
		user("obey", "atStrat = x"):         `did you mean "atStart"`,
		user("obey", "onErorr = drop"):      `did you mean "onError"`,
		user("obey", "words = absent.txt"):  "no such file",
		user("obey", "atStart = panic"):     "panic: as ordered",
		user("obey", "atStart = exit"):      "while being configured, the transform was stopped: exited",
		user("obey", "sandbox.memory = 1"):  "ran out of memory",
		"type = com.example.Scrub$Builder":  "type = wasm",
		user("obey", "atStart = spin"):      "ran out of time",
	} {
		if got := newRig(t, loader, keys).problems; !strings.Contains(got, want) {
			t.Errorf("%q gave %q, want %q in it", keys, got, want)
		}
	}
}

func TestATrapsReasonHasTheGuestsLastWords(t *testing.T) {
	var g sandboxtest.Guest
	say := func(level int, text string) sandboxtest.Code {
		return sandboxtest.I32(level) + g.Text(text) + g.Call("millrace.log", "iii:")
	}
	g.Process = say(4, "panicked at lib.rs:3:\nno city") + say(2, "by the way") + sandboxtest.Unreachable
	path := filepath.Join(t.TempDir(), "m.wasm")
	if err := os.WriteFile(path, g.Wasm(), 0o600); err != nil {
		t.Fatal(err)
	}
	r := newRig(t, loader, "type = wasm\nmodule = "+path)
	r.send(t, "x")
	expect(t, "dead letters", r.failed, "x @i0: the transform was stopped: wasm error: unreachable, after it said: panicked at lib.rs:3: no city")
}
