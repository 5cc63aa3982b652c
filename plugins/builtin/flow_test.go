//go:build unix

package builtin_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/klauspost/compress/zstd"

	"github.com/millrace/millrace/core/agent"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/core/watch"
	"github.com/millrace/millrace/plugins/builtin"
	"github.com/millrace/millrace/plugins/stock"
)

const (
	flow = `
a.sources = r
a.channels = c
a.sinks = k
a.sources.r.type = spooldir
a.sources.r.spoolDir = DIR/spool
a.sources.r.pollDelay = 10
a.sources.r.channels = c
a.channels.c.type = memory
a.sinks.k.channel = c
`
	threeInterceptors = `
a.sources.r.interceptors = f s t
a.sources.r.interceptors.f.type = regex_filter
a.sources.r.interceptors.f.regex = developer
a.sources.r.interceptors.f.excludeEvents = true
a.sources.r.interceptors.s.type = search_replace
a.sources.r.interceptors.s.searchPattern = RT
a.sources.r.interceptors.s.replaceString = Retweet
a.sources.r.interceptors.t.type = timestamp
`
	toNull     = "a.sinks.k.type = null\n"
	toFileRoll = "a.sinks.k.type = file_roll\na.sinks.k.sink.directory = DIR/out\n"
	toHDFS     = `
a.sinks.k.type = hdfs
a.sinks.k.hdfs.path = file://DIR/out/%Y/%m/%d
a.sinks.k.hdfs.fileType = DataStream
a.sinks.k.hdfs.rollCount = 0
a.sinks.k.hdfs.rollSize = 0
`
)

// rows are 200 bytes long. A tenth are filtered, and the others have one match to replace.
func rows(count int) []byte {
	var ten bytes.Buffer
	for i, role := range append(slices.Repeat([]string{"manager"}, 9), "developer") {
		fmt.Fprintf(&ten, "%-199.199s\n", fmt.Sprintf("%d,ana,porto,RT %s,%s", i, strings.Repeat("the mill wheel turns and ", 6), role))
	}
	return bytes.Repeat(ten.Bytes(), count/10+1)[:count*200]
}

func newLoader(tb testing.TB, native bool) *transform.Loader {
	modules, sandboxes := stock.Modules(), sandbox.NewRuntime("", hclog.NewNullLogger())
	tb.Cleanup(func() { sandboxes.Close() })
	if _, isBenchmark := tb.(*testing.B); isBenchmark {
		sandboxes.YieldToFlows()
	}
	modules[0].Wasm = func() ([]byte, error) {
		return zstd.EncodeTo(nil, buildModule(tb, "../interceptors/module")), nil
	}
	return transform.NewLoader(sandboxes, modules, native)
}

func buildModule(tb testing.TB, pkg string) []byte {
	path := filepath.Join(tb.TempDir(), "module.wasm")
	build := exec.Command("go", "build", "-buildvcs=false", "-buildmode=c-shared", "-o", path, pkg)
	build.Env = append(os.Environ(), "GOOS=wasip1", "GOARCH=wasm", "CGO_ENABLED=0")
	if output, err := build.CombinedOutput(); err != nil {
		tb.Fatalf("%v\n%s", err, output)
	}
	wasm, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return wasm
}

// prepare spools a file of rows, and returns a function that runs an agent until
// they are delivered.
func prepare(tb testing.TB, loader *transform.Loader, keys string, count int) (run func()) {
	dir := tb.TempDir()
	spooled := filepath.Join(dir, "spool", "rows")
	for _, err := range []error{
		os.Mkdir(filepath.Join(dir, "spool"), 0o700),
		os.Mkdir(filepath.Join(dir, "out"), 0o700),
		os.WriteFile(spooled, rows(count), 0o600),
		os.WriteFile(filepath.Join(dir, "a.conf"), []byte(strings.ReplaceAll(flow+keys, "DIR", dir)), 0o600),
	} {
		if err != nil {
			tb.Fatal(err)
		}
	}
	var report config.Report
	built := agent.Build(config.Load(filepath.Join(dir, "a.conf"), config.Options{}, &report).Agent("a"), new(watch.Files), agent.Options{
		Registry:   builtin.Registry,
		Transforms: loader,
		Log:        func(string, ...string) hclog.Logger { return hclog.NewNullLogger() },
		StateDir:   filepath.Join(dir, "state"),
	})
	tb.Cleanup(built.Close)
	if report.Count(config.Error) > 0 {
		tb.Fatal(report.Diagnostics())
	}
	return func() {
		running, err := agent.Start(built)
		if err != nil {
			tb.Fatal(err)
		}
		for _, err = os.Stat(spooled); err == nil; _, err = os.Stat(spooled) {
			time.Sleep(5 * time.Millisecond)
		}
		if err := running.Stop(tb.Context()); err != nil {
			tb.Fatal(err)
		}
	}
}

func allocations(run func()) float64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	run()
	runtime.ReadMemStats(&after)
	return float64(after.Mallocs - before.Mallocs)
}

func TestNothingIsAllocatedPerEventFromSourceToSink(t *testing.T) {
	if testing.Short() {
		t.Skip("make race runs with -short, and its detector allocates")
	}
	const count = 200_000
	for _, native := range []bool{true, false} {
		loader := newLoader(t, native)
		for _, sink := range []string{toFileRoll, toHDFS} {
			if perEvent := allocations(prepare(t, loader, threeInterceptors+sink, count)) / count; perEvent > 0.1 {
				t.Errorf("%.2f allocations per event with native=%v and %s", perEvent, native, sink)
			}
		}
	}
}

// BenchmarkFlow runs whole agents, spooldir to sink. An operation is one event, and
// cpu-ns/op is what all the agent's threads spent on it.
func BenchmarkFlow(b *testing.B) {
	sandboxed, native := newLoader(b, false), newLoader(b, true)
	for _, job := range []struct {
		name   string
		loader *transform.Loader
		keys   string
	}{
		{"plain/null", native, toNull},
		{"plain/file_roll", native, toFileRoll},
		{"native/null", native, threeInterceptors + toNull},
		{"sandbox/null", sandboxed, threeInterceptors + toNull},
		{"sandbox/hdfs", sandboxed, threeInterceptors + toHDFS},
	} {
		b.Run(job.name, func(b *testing.B) {
			run := prepare(b, job.loader, job.keys, b.N)
			b.ReportAllocs()
			b.ResetTimer()
			before := cpuTime(b)
			allocated := allocations(run)
			b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N), "cpu-ns/op")
			b.ReportMetric(allocated/float64(b.N), "allocs/event")
		})
	}
}

// BenchmarkChain runs regex_filter, search_replace and timestamp on batches of 100, with
// no source or sink.
func BenchmarkChain(b *testing.B) {
	const batchSize = 100
	var batch event.Batch
	for row := range bytes.Lines(rows(batchSize)) {
		batch.Add(0, row[:len(row)-1])
	}
	path := filepath.Join(b.TempDir(), "a.conf")
	if err := os.WriteFile(path, []byte(flow+threeInterceptors+toNull), 0o600); err != nil {
		b.Fatal(err)
	}
	for mode, loader := range map[string]*transform.Loader{"native": newLoader(b, true), "sandbox": newLoader(b, false)} {
		b.Run(mode, func(b *testing.B) {
			var interceptors []transform.Interceptor
			for _, section := range config.Load(path, config.Options{}, new(config.Report)).Agent("a").Sources[0].Interceptors {
				interceptors = append(interceptors, transform.Interceptor{Section: section, Setup: componenttest.NewSetup(b)})
			}
			chain, _ := loader.Begin(new(watch.Files)).Chain(interceptors, nil)
			defer chain.Close()
			var passed tally
			before := cpuTime(b)
			for b.Loop() {
				if err := chain.Run(b.Context(), &batch, &passed); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(cpuTime(b)-before)/float64(b.N*batchSize), "cpu-ns/event")
			if int(passed) != b.N*batchSize*9/10 {
				b.Fatalf("%d events passed", passed)
			}
		})
	}
}

// tally counts the events that come out of a chain.
type tally int

func (t *tally) Pass(_ context.Context, batch *event.Batch) error {
	*t += tally(batch.Len())
	return nil
}

func (*tally) Reject(_ context.Context, failures []transform.Failure) error {
	return errors.New(failures[0].Reason)
}

func cpuTime(tb testing.TB) time.Duration {
	var usage syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
		tb.Fatal(err)
	}
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
