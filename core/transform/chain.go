// Package transform runs a source's interceptors. It loads their modules, keeps a
// pool of instances for each, applies their verdicts to batches, and isolates an
// event that stops a guest, so that its neighbours go on.
package transform

import (
	"context"
	"slices"
	"sync/atomic"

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
type Chain struct {
	steps []*step
	sharer
}

// Run passes a borrowed batch through the chain. It fails only when the output
// does, or when ctx ends while a transform is in trouble or very slow.
func (c *Chain) Run(ctx context.Context, batch *event.Batch, output Output) error {
	return c.timed(batch, func(others int, spent *atomic.Int64) error {
		if pieces, workers := c.plan(batch, others); workers > 1 {
			return c.runShared(ctx, batch, output, pieces, workers, spent)
		}
		return route{c.steps, output, spent}.pass(ctx, whole(batch))
	})
}

// timed tells run how many other batches are in the chain, and notes what an event took.
func (c *Chain) timed(batch *event.Batch, run func(others int, spent *atomic.Int64) error) error {
	others := int(c.running.Add(1)) - 1
	defer c.running.Add(-1)
	var spent atomic.Int64
	err := run(others, &spent)
	c.eventTime.Store(spent.Load() / int64(max(1, batch.Len())))
	return err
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
	// spent sums the time of the calls.
	spent *atomic.Int64
}

// pass takes part of a batch only if there is a step for it.
func (r route) pass(ctx context.Context, events span) error {
	switch {
	case events.len() == 0:
		return nil
	case len(r.steps) == 0:
		return r.output.Pass(ctx, events.batch)
	}
	first := r.steps[0]
	if r.steps = r.steps[1:]; first.isWatchedInside() {
		r.steps = slices.Concat(first.apart.of(first), r.steps)
		return r.pass(ctx, events)
	}
	first.apart.rest()
	return first.run(ctx, events, r)
}
