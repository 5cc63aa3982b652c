// Package transform runs a source's interceptors. It loads their modules, keeps a
// pool of instances for each, applies their verdicts to batches, and isolates an
// event that stops a guest, so that its neighbours go on.
package transform

import (
	"context"
	"slices"

	"github.com/millrace/millrace/core/event"
)

// Output takes what comes out of a chain, in order. It borrows what it is given.
type Output interface {
	Pass(ctx context.Context, batch *event.Batch) error
	Reject(ctx context.Context, failures []Failure) error
}

// Failure is an event that is to become a dead letter, as it reached the place named.
type Failure struct {
	Place, Reason string
	Event         event.Event
	// Crashed tells a trap, a limit or a panic from a failure that the transform chose.
	Crashed bool
}

// Chain is a source's interceptors, in order. Many goroutines may use it at once.
type Chain struct{ steps []*step }

// Run passes a borrowed batch through the chain. It fails only when the output
// does, or when ctx ends while a transform is in trouble or very slow.
func (c *Chain) Run(ctx context.Context, batch *event.Batch, output Output) error {
	return route{c.steps, output}.pass(ctx, batch)
}

// From returns the part of the chain that begins at the interceptor with this path,
// or nil if there is none. It must be closed too.
func (c *Chain) From(place string) *Chain {
	for i, first := range c.steps {
		at := slices.IndexFunc(first.stages, func(s *stage) bool { return s.section.Path == place })
		if at < 0 {
			continue
		}
		tail := new(Chain)
		if at > 0 {
			tail.steps, i = []*step{newStep(first.stages[at:])}, i+1
		}
		for _, step := range c.steps[i:] {
			step.chains.Add(1)
			tail.steps = append(tail.steps, step)
		}
		return tail
	}
	return nil
}

// Close frees the instances that no other chain shares. No Run may be under way.
func (c *Chain) Close() {
	for _, step := range c.steps {
		step.release()
	}
}

// share returns the step that runs exactly these stages, or nil.
func (c *Chain) share(stages []*stage) *step {
	if c == nil {
		return nil
	}
	for _, step := range c.steps {
		if slices.EqualFunc(step.stages, stages, (*stage).sameAs) {
			step.chains.Add(1)
			return step
		}
	}
	return nil
}

// route is what remains of a chain.
type route struct {
	steps  []*step
	output Output
}

func (r route) pass(ctx context.Context, batch *event.Batch) error {
	switch {
	case batch.Len() == 0:
		return nil
	case len(r.steps) == 0:
		return r.output.Pass(ctx, batch)
	}
	first := r.steps[0]
	if first.isWatchedInside() {
		return route{slices.Concat(first.apart.of(first), r.steps[1:]), r.output}.pass(ctx, batch)
	}
	first.apart.rest()
	return first.run(ctx, span{batch, 0, batch.Len()}, route{r.steps[1:], r.output})
}
