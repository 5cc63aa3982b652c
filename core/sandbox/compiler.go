package sandbox

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

// wazero's compiler cannot be interrupted, panics where nobody can recover, and takes
// minutes and gigabytes on some functions of a few kilobytes. So it runs in a process of
// its own, which is this program under another name, and leaves machine code in a folder.
const compilerName = "millrace-compiler"

// That works in every program that links this package, tests included.
func init() {
	if len(os.Args) == 1 && os.Args[0] == compilerName {
		serveCompileJob()
	}
}

// compileBudget counts processor time, so that a busy machine refuses no good module.
type compileBudget struct {
	Time   time.Duration
	Memory uint64
}

// budgetFor leaves ample room: a Go module of 6 MiB takes 3.4 s and 200 MB.
func budgetFor(moduleSize int) compileBudget {
	mib := moduleSize >> 20
	return compileBudget{Time: time.Duration(30+10*mib) * time.Second, Memory: uint64(1024+64*mib) << 20}
}

type compileJob struct {
	Module  []byte
	CodeDir string
	Budget  compileBudget
}

// compileApart succeeds if load can do its work within the budget.
func compileApart(ctx context.Context, metered []byte, codeDir string, budget compileBudget, start func(*exec.Cmd) error) error {
	compiler, err := compilerCommand(ctx)
	if err != nil {
		return err
	}
	var refusal bytes.Buffer
	compiler.Stdout = &refusal
	// The pipe stays open: its end tells the compiler that this process has died.
	input, err := compiler.StdinPipe()
	if err == nil {
		err = start(compiler)
	}
	if err != nil {
		return fmt.Errorf("starting a process to compile it in: %w", err)
	}
	_ = gob.NewEncoder(input).Encode(compileJob{metered, codeDir, budget}) // Wait has the cause.
	switch err := compiler.Wait(); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case refusal.Len() > 0:
		return errors.New(refusal.String())
	default:
		return fmt.Errorf("the compiler crashed on it, or was killed (%w); build it with optimisation, or split its largest functions", err)
	}
}

func compilerCommand(ctx context.Context) (*exec.Cmd, error) {
	// Unlike the program's path, this is still the same program after an upgrade.
	self := "/proc/self/exe"
	if runtime.GOOS != "linux" {
		var err error
		if self, err = os.Executable(); err != nil {
			return nil, err
		}
	}
	compiler := exec.CommandContext(ctx, self)
	compiler.Args = []string{compilerName}
	// Under the race detector a process would sleep for a second as it ends.
	compiler.Env = append(os.Environ(), "GORACE=atexit_sleep_ms=0")
	return compiler, nil
}

// serveCompileJob is the compiler's main function. A refusal is its standard output.
func serveCompileJob() {
	outcome := make(chan error)
	var job compileJob
	if err := gob.NewDecoder(os.Stdin).Decode(&job); err != nil {
		os.Exit(1)
	}
	debug.SetMemoryLimit(int64(job.Budget.Memory / 4 * 3)) // so that garbage does not count
	go func() {
		_, err := load(compiling(), job.Module, job.CodeDir)
		// wazero reports a folder that is full or read-only like a bad module.
		if err != nil && job.CodeDir != "" {
			_, err = load(compiling(), job.Module, "")
		}
		outcome <- err
	}()
	go func() { outcome <- job.Budget.awaitExcess() }()
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	if err := <-outcome; err != nil {
		fmt.Print(err)
		os.Exit(1)
	}
	os.Exit(0)
}

// awaitExcess returns when this process has used more than the budget.
func (b compileBudget) awaitExcess() error {
	const advice = "which is the limit for a module of its size; build it with optimisation, or split its largest functions"
	memory := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	for ; ; time.Sleep(10 * time.Millisecond) {
		if metrics.Read(memory); memory[0].Value.Uint64()-memory[1].Value.Uint64() > b.Memory {
			return fmt.Errorf("compiling it takes over %d MiB of memory, %s", b.Memory>>20, advice)
		}
		if processorTime() > b.Time {
			return fmt.Errorf("compiling it takes over %v of processor time, %s", b.Time, advice)
		}
	}
}
