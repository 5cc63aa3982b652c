package transform

import (
	"crypto/sha256"
	"maps"
	"slices"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/core/watch"
	"github.com/millrace/millrace/sdk/settings"
)

// maxFused keeps a stage's number well within the 16 bits that a verdict has for it.
const maxFused = 64

type digest = [sha256.Size]byte

// Loader builds chains from agent files, for one goroutine at a time. It compiles
// each module once, and only if some chain uses it.
type Loader struct {
	runtime *sandbox.Runtime
	stock   []*Stock
	native  bool
	fetcher Fetcher

	stockModules map[*Stock]*module
	userModules  map[digest]*module
}

// NewLoader returns a loader. With native set, it runs stock transforms in this
// process even where the binary holds their modules.
func NewLoader(runtime *sandbox.Runtime, stock []*Stock, native bool) *Loader {
	return &Loader{runtime, stock, native, nil, map[*Stock]*module{}, map[digest]*module{}}
}

// Sweep frees the users' modules that no open chain runs.
func (l *Loader) Sweep() {
	maps.DeleteFunc(l.userModules, func(_ digest, m *module) bool {
		unused := m.steps.Load() == 0
		if unused {
			m.compiled.Close()
		}
		return unused
	})
}

// Load is one reading of an agent's modules and resource files. It reads each file
// once, so that all its chains have the same version.
type Load struct {
	*Loader
	watched  *watch.Files
	contents map[string][]byte
}

// Begin starts a load, which notes in watched each file that it reads.
func (l *Loader) Begin(watched *watch.Files) *Load { return &Load{l, watched, map[string][]byte{}} }

// Interceptor is one interceptor of an agent file, with where it logs and counts.
type Interceptor struct {
	Section *config.Section
	Setup   *component.Setup
	// NeedsBody says that its events reach a sink that writes their bodies alone.
	NeedsBody bool
	// Owner is that of a component.Embedding, and otherwise nil.
	Owner any
}

// Chain builds and configures a chain, and reports problems on the interceptors'
// sections. What is unchanged since running, which may be nil, is shared with that
// chain and so keeps its state. After an error the chain must only be closed.
func (l *Load) Chain(interceptors []Interceptor, running *Chain) (chain *Chain, ok bool) {
	ok = true
	var runs [][]*stage
	for _, interceptor := range interceptors {
		next := l.stage(interceptor)
		switch last := len(runs) - 1; {
		case next == nil:
			ok = false
		case last >= 0 && len(runs[last]) < maxFused && fuses(runs[last][0], next):
			runs[last] = append(runs[last], next)
		default:
			runs = append(runs, []*stage{next})
		}
	}
	chain = new(Chain)
	for _, stages := range runs {
		l.refetch(stages[0], running)
		step := running.share(stages)
		if step == nil {
			step = newStep(stages)
			step.problems = step.pool.prime(l)
		}
		chain.steps = append(chain.steps, step)
		ok = ok && !slices.ContainsFunc(step.problems, isError)
		for _, problem := range step.problems {
			section := stages[min(problem.Stage, uint64(len(stages)-1))].section
			if problem.Warning {
				section.Warn(problem.Key, "%s", problem.Message)
			} else {
				section.Fail(&settings.Error{Key: problem.Key, Message: problem.Message})
			}
		}
	}
	return chain, ok
}

// fuses reports whether two stages can run in one call. After a trap the host has
// only the event as it entered the call, which is enough to keep or drop it but not
// to pass it on from the middle. Users' transforms keep their own logs and limits.
func fuses(a, b *stage) bool {
	return a.module == b.module && a.module.stock && a.module.Chains && a.stock.Prepare == nil && !a.stock.RunsUserCode && a.policy == b.policy &&
		a.onError != pass && !a.transform.Stateful && !b.transform.Stateful
}
