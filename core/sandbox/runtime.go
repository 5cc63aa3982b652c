// Package sandbox runs WebAssembly guests on wazero, within limits on time and
// memory. It trusts nothing that a guest does, and knows nothing of events: it
// turns a module into an abi.Guest, and the module's imports into an abi.Host.
package sandbox

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"runtime"
	"sync"

	"github.com/hashicorp/go-hclog"
	"github.com/klauspost/compress/zstd"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/millrace/millrace/core/sandbox/meter"
)

// MaxModuleSize is the largest module that is loaded.
const MaxModuleSize = 64 << 20

// The depth leaves a recursive parser room for the 1,000 levels that documents may have.
var meterLimits = meter.Limits{CallDepth: 20_000, TableSize: 1 << 20}

// Runtime compiles modules, one at a time. It costs nothing until the first one.
type Runtime struct {
	log    hclog.Logger
	cache  codeCache
	budget func(moduleSize int) compileBudget
	start  func(compiler *exec.Cmd) error

	ctx    context.Context
	cancel context.CancelFunc

	compiling sync.Mutex
	warned    sync.Once
}

// NewRuntime returns a runtime that keeps machine code under cacheDir, unless that is "".
func NewRuntime(cacheDir string, log hclog.Logger) *Runtime {
	r := &Runtime{log: log, cache: codeCache{cacheDir}, budget: budgetFor, start: (*exec.Cmd).Start}
	r.ctx, r.cancel = context.WithCancel(context.Background())
	return r
}

// YieldToFlows makes later compilations give way to the events that are flowing by then.
func (r *Runtime) YieldToFlows() {
	r.compiling.Lock()
	defer r.compiling.Unlock()
	r.start = startAtLowPriority
}

// Close ends a compilation that is under way, and starts no more.
func (r *Runtime) Close() error {
	r.cancel()
	r.compiling.Lock()
	defer r.compiling.Unlock()
	return nil
}

// Compile meters a module, compiles it and checks that it has the shape of a guest.
func (r *Runtime) Compile(wasm []byte) (*Module, error) {
	return r.compile(keyOf("wasm", wasm), func() ([]byte, error) { return wasm, nil })
}

// CompilePacked is Compile for a module that is compressed with zstd, and is unpacked only if the
// cache lacks it. Nothing bounds its size, so it is for the program's own modules.
func (r *Runtime) CompilePacked(packed []byte) (*Module, error) {
	return r.compile(keyOf("zstd", packed), func() ([]byte, error) {
		decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		return decoder.DecodeAll(packed, nil)
	})
}

func (r *Runtime) compile(key string, source func() ([]byte, error)) (*Module, error) {
	r.compiling.Lock()
	defer r.compiling.Unlock()
	if entry, found := r.cache.find(key); found {
		if module, err := loadEntry(entry); err == nil {
			return module, nil
		}
		r.cache.discard(key) // It is damaged, or for another processor.
	}
	wasm, err := source()
	if err != nil {
		return nil, err
	}
	metered, err := meter.Rewrite(wasm, meterLimits)
	if err != nil {
		return nil, err
	}

	draft, unusable := r.cache.draft()
	if unusable != nil {
		// The code still has to get here from the compiler. Without any folder, it is compiled twice.
		draft, _ = os.MkdirTemp("", "millrace-code-")
	}
	defer os.RemoveAll(draft)
	// Neither debug sections nor what the meter adds buy a larger budget.
	budget := r.budget(min(len(wasm), len(metered)))
	if err := compileApart(r.ctx, metered, draft, budget, r.start); err != nil {
		return nil, err
	}
	module, unwritable, err := loadDraft(metered, draft)
	if err != nil {
		return nil, err
	}
	if unusable = errors.Join(unusable, unwritable); unusable == nil {
		r.cache.keep(draft, key)
	} else if r.cache.root != "" {
		r.warned.Do(func() {
			r.log.Warn("the cache of compiled modules cannot be used, so starting is slower; it is safe to delete", "folder", r.cache.root, "reason", unusable)
		})
	}
	return module, nil
}

// loadDraft takes what the compiler has left. A folder that is full or read-only does not keep an agent down.
func loadDraft(metered []byte, draft string) (module *Module, unwritable, err error) {
	if draft != "" {
		if unwritable = completeEntry(draft, metered); unwritable == nil {
			module, unwritable = loadEntry(draft)
		}
	}
	if module == nil {
		module, err = load(compiling(), metered, "")
	}
	return module, unwritable, err
}

func compiling() context.Context {
	return experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
}

var errNotCompiled = errors.New("the cache has no machine code for it")

// load takes a module's machine code from codeDir, or compiles it and leaves it there.
//
// Each module has a wazero runtime of its own. A shared one would remember the function
// types of every module that it has seen, while this one is garbage when its module is.
func load(mode context.Context, wasm []byte, codeDir string) (*Module, error) {
	config := wazero.NewRuntimeConfig()
	if codeDir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(codeDir)
		if err != nil {
			return nil, err
		}
		config = config.WithCompilationCache(cache)
	}
	ctx := context.Background()
	m := &Module{engine: wazero.NewRuntimeWithConfig(ctx, config)}
	var err error
	if m.compiled, err = m.engine.CompileModule(mode, wasm); errors.Is(err, context.Canceled) {
		return nil, errNotCompiled
	} else if err != nil {
		return nil, errors.New("not a valid WebAssembly module: " + harmless(err.Error()))
	}
	if err := m.checkShape(); err != nil {
		return nil, err
	}
	if err := instantiateImports(ctx, m.engine); err != nil {
		return nil, err
	}
	return m, nil
}
