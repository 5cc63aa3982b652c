package transform

import (
	"context"
	"errors"
	"maps"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/transform/host"
	"github.com/millrace/millrace/sdk/abi"
)

// maxGrowth is how far past its first size an instance may swell and still be kept.
// WebAssembly memory never shrinks.
const maxGrowth = 64 << 20

// maxFileCopies bounds the instances of a transform with large files, since each holds a copy.
const maxFileCopies = 512 << 20

// processors is read before the agent gives the scheduler one more for threads that wait.
var processors = runtime.GOMAXPROCS(0)

// pool holds the instances of one step: one for a stateful transform, and otherwise
// up to one for each processor, made when they are first needed.
type pool struct {
	stages    []*stage
	grants    *host.Grants
	stateful  bool
	complaint rate.Sometimes
	// nestsState says that its instances all call one that keeps state.
	nestsState bool

	turns chan struct{}
	mu    sync.Mutex
	idle  []*instance
}

func newPool(stages []*stage) *pool {
	first := stages[0]
	p := &pool{stages: stages, grants: host.NewGrants(first.setup.Log, first.setup.Counters), stateful: first.transform.Stateful}
	p.complaint.Interval = complaintInterval
	p.grants.Stock = first.module.stock
	for _, stage := range stages {
		maps.Copy(p.grants.Files, stage.files)
	}
	for name, service := range first.services {
		p.grants.Sessions[name] = service.Open(first.setup)
		if inner, ok := service.(nested); ok && inner.transform.Stateful {
			p.nestsState = true
		}
	}
	p.turns = make(chan struct{}, p.size())
	return p
}

// size is how many instances there may be.
func (p *pool) size() int {
	if p.stateful {
		return 1
	}
	held := 1
	for _, content := range p.grants.Files {
		held += len(content)
	}
	return max(1, min(processors, maxFileCopies/held))
}

// start makes and configures an instance. It is nil if there is an error among the problems.
func (p *pool) start() (*instance, []abi.Problem) {
	first := p.stages[0]
	guest, err := first.module.instantiate(first.limits, p.grants)
	if err != nil {
		return nil, []abi.Problem{{Message: first.explain(err)}}
	}
	problems, err := p.configure(guest)
	if err != nil {
		problems = []abi.Problem{{Message: "while being configured, " + first.explain(err)}}
	}
	if slices.ContainsFunc(problems, isError) {
		guest.close()
		return nil, problems
	}
	guest.host.Configured()
	guest.firstSize = guest.memorySize()
	return guest, problems
}

// prime makes the first instance, whose problems are those of the configuration.
// It alone reads from the disk, and so decides which files later ones get.
func (p *pool) prime(load *Load) []abi.Problem {
	if first := p.stages[0]; first.mayRead != nil {
		p.grants.Fetch = func(path string) ([]byte, error) { return load.fetch(first, path) }
		defer func() {
			p.grants.Fetch, p.grants.Files = nil, first.files
			p.turns = make(chan struct{}, p.size())
		}()
	}
	guest, problems := p.start()
	if guest != nil {
		p.keep(guest)
	}
	return problems
}

func isError(problem abi.Problem) bool { return !problem.Warning }

func (p *pool) configure(guest *instance) (problems []abi.Problem, err error) {
	const maxProblems = 100
	var stages []byte
	for _, stage := range p.stages {
		stages = abi.AppendStage(stages, abi.Stage{Transform: stage.transform.Name, Settings: stage.values})
	}
	encoded, err := guest.Configure(stages)
	for err == nil && len(encoded) > 0 {
		var problem abi.Problem
		problem, encoded, err = abi.CutProblem(encoded)
		problem.Key, problem.Message = clip(problem.Key), clip(problem.Message)
		if problems = append(problems, problem); len(problems) > maxProblems {
			err = errors.New("it reported over 100 problems")
		}
	}
	return problems, err
}

// acquire waits for an instance. While none can be made, it holds the source back.
func (p *pool) acquire(ctx context.Context) (*instance, error) {
	guest, err := p.acquireOnce()
	if err != nil {
		err = p.stages[0].setup.Health.Retry(ctx, "starting an instance", func() (err error) {
			guest, err = p.acquireOnce()
			return err
		})
	}
	return guest, err
}

// acquireOnce waits for its turn, and fails if an instance is needed and cannot be made.
func (p *pool) acquireOnce() (*instance, error) {
	p.turns <- struct{}{}
	if guest := p.takeIdle(); guest != nil {
		return guest, nil
	}
	guest, problems := p.start()
	if guest == nil {
		<-p.turns
		return nil, errors.New(problems[slices.IndexFunc(problems, isError)].Message)
	}
	return guest, nil
}

func (p *pool) takeIdle() (guest *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		guest, p.idle = p.idle[last], p.idle[:last]
	}
	return guest
}

func (p *pool) release(guest *instance, usable bool) {
	if usable && (p.stateful || guest.memorySize() <= guest.firstSize+maxGrowth) {
		p.keep(guest)
	} else {
		guest.close()
		if p.stateful {
			p.noteLostState()
		}
	}
	<-p.turns
}

func (p *pool) noteLostState() {
	setup := p.stages[0].setup
	total := setup.Counters.Get("state_lost").Add(1)
	p.complaint.Do(func() {
		setup.Log.Warn("the transform had to be stopped, and has lost its state", "times_so_far", total)
	})
}

func (p *pool) keep(guest *instance) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, guest)
}

func (p *pool) closeIdle() {
	for guest := p.takeIdle(); guest != nil; guest = p.takeIdle() {
		guest.close()
	}
}

func (p *pool) close() {
	p.closeIdle()
	for _, session := range p.grants.Sessions {
		session.Close()
	}
}
