package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/klauspost/compress/zstd"

	"github.com/millrace/millrace/core/sandbox/sandboxtest"
	"github.com/millrace/millrace/sdk/abi"
)

func newRuntime(t *testing.T, cacheDir string) (*Runtime, *strings.Builder) {
	log := new(strings.Builder)
	r := NewRuntime(cacheDir, hclog.New(&hclog.LoggerOptions{Output: log}))
	t.Cleanup(func() { r.Close() })
	return r, log
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectToRun compiles and runs the nth of many different modules.
func expectToRun(t *testing.T, r *Runtime, n int) {
	t.Helper()
	var g sandboxtest.Guest
	want := fmt.Sprint("module ", n)
	g.Describe = sandboxtest.Span(g.Place(want), len(want)) + sandboxtest.Return
	module, err := r.Compile(g.Wasm())
	must(t, err)
	defer module.Close()
	in, err := module.Instantiate(Limits{Memory: 1 << 20}, func(func() error) abi.Host { return nil })
	must(t, err)
	defer in.Close()
	if got, err := in.Describe(); string(got) != want {
		t.Fatalf("got %q, %v; want %q", got, err, want)
	}
}

// costlyModule takes 80 KB, and gigabytes to compile.
func costlyModule() []byte {
	const locals = 5000
	g := sandboxtest.Guest{HelperLocals: locals}
	g.Helper = sandboxtest.Repeat(5000, sandboxtest.I32(0)+sandboxtest.Load+sandboxtest.If(""))
	for local := range locals {
		g.Helper += sandboxtest.I32(0) + sandboxtest.Get(local) + sandboxtest.Store
	}
	return g.Wasm()
}

func entriesOf(t *testing.T, cacheDir string) []string {
	t.Helper()
	entries, err := filepath.Glob(filepath.Join(cacheDir, "code", "*"))
	must(t, err)
	return entries
}

func TestAModuleThatCostsTooMuchToCompileIsRefused(t *testing.T) {
	for want, budget := range map[string]compileBudget{
		"over 300ms of processor time": {300 * time.Millisecond, 4 << 30},
		"over 48 MiB of memory":        {time.Minute, 48 << 20},
	} {
		cacheDir := t.TempDir()
		r, _ := newRuntime(t, cacheDir)
		r.budget = func(int) compileBudget { return budget }
		if _, err := r.Compile(costlyModule()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if left := entriesOf(t, cacheDir); len(left) > 0 {
			t.Errorf("it left %q behind", left)
		}
	}
}

func TestClosingEndsACompilation(t *testing.T) {
	r, _ := newRuntime(t, t.TempDir())
	r.budget = func(size int) compileBudget {
		time.AfterFunc(100*time.Millisecond, func() { r.Close() })
		return budgetFor(size)
	}
	if _, err := r.Compile(costlyModule()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTheCacheIsPrivateAndServesTheNextRun(t *testing.T) {
	cacheDir := filepath.Join(t.TempDir(), "cache")
	first, _ := newRuntime(t, cacheDir)
	expectToRun(t, first, 1)
	must(t, filepath.Walk(cacheDir, func(path string, info os.FileInfo, err error) error {
		if err == nil && runtime.GOOS != "windows" && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return err
	}))
	next, _ := newRuntime(t, cacheDir)
	must(t, next.Close()) // Now only the cache can serve.
	expectToRun(t, next, 1)
}

func TestACacheThatOthersCanWriteToIsNotUsed(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no modes")
	}
	cacheDir := t.TempDir()
	r, log := newRuntime(t, cacheDir)
	expectToRun(t, r, 1)
	must(t, os.Chmod(cacheDir, 0o777))
	if _, found := r.cache.find(filepath.Base(entriesOf(t, cacheDir)[0])); found {
		t.Error("it is read")
	}
	expectToRun(t, r, 2)
	if len(entriesOf(t, cacheDir)) != 1 || !strings.Contains(log.String(), "another user can write") {
		t.Errorf("it holds %q, and the log says %q", entriesOf(t, cacheDir), log)
	}
}

func TestADamagedEntryIsReplaced(t *testing.T) {
	flip := func(at int) func([]byte) []byte {
		return func(content []byte) []byte {
			content[(len(content)+at)%len(content)] ^= 0x10
			return content
		}
	}
	const code, inFunctionOffsets = "*/*", 60
	for name, test := range map[string]struct {
		file   string
		damage func([]byte) []byte
	}{
		"code cut short":         {code, func(content []byte) []byte { return content[:100] }},
		"code without its end":   {code, func(content []byte) []byte { return content[:len(content)-1] }},
		"a function's offset":    {code, flip(inFunctionOffsets)},
		"an outline still valid": {outlineFile, flip(-1)},
		"an empty outline":       {outlineFile, func([]byte) []byte { return nil }},
		"the checksum":           {checksumFile, flip(0)},
	} {
		t.Run(name, func(t *testing.T) {
			cacheDir := t.TempDir()
			r, _ := newRuntime(t, cacheDir)
			expectToRun(t, r, 1)
			entry := entriesOf(t, cacheDir)[0]
			files, err := filepath.Glob(filepath.Join(entry, test.file))
			must(t, err)
			content, err := os.ReadFile(files[0])
			must(t, err)
			must(t, os.WriteFile(files[0], test.damage(content), 0o600))
			if _, err := loadEntry(entry); err == nil {
				t.Fatal("it loads")
			}
			expectToRun(t, r, 1)
			must(t, r.Close()) // Now only the cache can serve.
			expectToRun(t, r, 1)
		})
	}
}

func TestAGuestFromTheCacheIsMeteredAndHasItsNames(t *testing.T) {
	cacheDir := t.TempDir()
	packed := zstd.EncodeTo(nil, sandboxtest.Guest{Name: "spinner", Helper: sandboxtest.Forever(""), Process: sandboxtest.CallHelper}.Wasm())
	r, _ := newRuntime(t, cacheDir)
	_, err := r.CompilePacked(packed)
	must(t, err)
	must(t, r.Close())
	module, err := r.CompilePacked(packed)
	must(t, err)
	in, err := module.Instantiate(Limits{Memory: 1 << 20, Timeout: time.Millisecond}, func(func() error) abi.Host { return nil })
	must(t, err)
	defer in.Close()
	_, err = in.Process(nil, 0)
	if fault, ok := errors.AsType[*Fault](err); !ok || !errors.Is(err, ErrTimeout) || !strings.Contains(fault.Stack, "spinner.spinner") {
		t.Errorf("got %#v", err)
	}
	if _, err := r.Compile(packed); err == nil {
		t.Error("a user's module may be packed too")
	}
}

func TestInvalidCodeIsRefusedThoughItsOutlineIsValid(t *testing.T) {
	cacheDir := t.TempDir()
	r, _ := newRuntime(t, cacheDir)
	for range 2 {
		if _, err := r.Compile(sandboxtest.Guest{Helper: sandboxtest.Drop}.Wasm()); err == nil || !strings.Contains(err.Error(), "not a valid") {
			t.Errorf("got %v", err)
		}
	}
	if left := entriesOf(t, cacheDir); len(left) > 0 {
		t.Errorf("it left %q behind", left)
	}
}

func TestModulesRunWithoutAnyFolder(t *testing.T) {
	file := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(file, nil, 0o600))
	t.Setenv("TMPDIR", file)
	r, log := newRuntime(t, file)
	expectToRun(t, r, 1)
	expectToRun(t, r, 2)
	if strings.Count(log.String(), "cannot be used") != 1 {
		t.Errorf("the log says %q", log)
	}
}

func TestTheCacheKeepsWhatWasUsedLast(t *testing.T) {
	for name, test := range map[string]struct{ entries, size, kept int }{
		"by number": {maxCacheEntries + 10, 0, maxCacheEntries},
		"by size":   {10, maxCacheSize / 4, 3 + 2},
	} {
		t.Run(name, func(t *testing.T) {
			cacheDir := t.TempDir()
			r, _ := newRuntime(t, cacheDir)
			expectToRun(t, r, 1)
			oldest := entriesOf(t, cacheDir)[0]
			must(t, os.Chtimes(oldest, time.Time{}, time.Unix(1, 0)))
			for n := range test.entries {
				entry := filepath.Join(cacheDir, "code", fmt.Sprint(n))
				must(t, os.Mkdir(entry, 0o700))
				must(t, os.WriteFile(filepath.Join(entry, "code"), nil, 0o600))
				must(t, os.Truncate(filepath.Join(entry, "code"), int64(test.size)))
				must(t, os.Chtimes(entry, time.Time{}, time.Unix(int64(1000+n), 0)))
			}
			expectToRun(t, r, 1)
			expectToRun(t, r, 2)
			if got := len(entriesOf(t, cacheDir)); got != test.kept {
				t.Errorf("%d entries are left, want %d", got, test.kept)
			}
			if _, err := os.Stat(oldest); err != nil {
				t.Errorf("an entry that was used again is gone: %v", err)
			}
		})
	}
}
