package transform

import (
	"context"
	"errors"
	"math"
	"sort"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/sdk/abi"
)

// maxCallSize keeps a large batch from swelling a guest's memory.
const maxCallSize = 1 << 20

// complaintInterval paces what is logged of trouble that may come with every event.
const complaintInterval = 10 * time.Second

// step is the stages that one instance runs in one call. They share a policy.
type step struct {
	stages []*stage
	policy
	pool  *pool
	apart apart
	// problems are what configuring it gave.
	problems []abi.Problem
	// chains counts the open chains that share it.
	chains atomic.Int32

	// window is how many events one call may get. It shrinks at a fault and grows
	// while calls are quick, so that a slow transform stays within its time limit,
	// and a guest that does not report its progress is searched by halves.
	window atomic.Int64
	// Stack traces have a pace of their own, so that common failures do not hide them.
	complaint, trace rate.Sometimes
}

func newStep(stages []*stage) *step {
	s := &step{stages: stages, policy: stages[0].policy, pool: newPool(stages)}
	s.window.Store(math.MaxInt32)
	s.complaint.Interval, s.trace.Interval = complaintInterval, complaintInterval
	s.chains.Store(1)
	stages[0].module.steps.Add(1)
	return s
}

func (s *step) release() {
	if s.chains.Add(-1) == 0 {
		s.pool.close()
		s.apart.release()
		s.stages[0].module.steps.Add(-1)
	}
}

// span is the events of a batch from index from up to to.
type span struct {
	batch    *event.Batch
	from, to int
}

func whole(batch *event.Batch) span { return span{batch, 0, batch.Len()} }

func (s span) len() int      { return s.to - s.from }
func (s span) bytes() []byte { return s.batch.Range(s.from, s.to) }

// head is the part of the span that fits one call.
func (s span) head(window int) span {
	s.to = s.from + min(s.len(), window)
	if len(s.bytes()) > maxCallSize {
		fitting := sort.Search(s.len(), func(n int) bool { return len(s.batch.Range(s.from, s.from+n+1)) > maxCallSize })
		s.to = s.from + max(fitting, 1)
	}
	return s
}

// fault is a call that gave no usable verdicts, with the index of the event in hand.
type fault struct {
	cause   error
	suspect int
}

func (s *step) run(ctx context.Context, events span, next route) error {
	for began := time.Now(); events.len() > 0; {
		// One batch can keep a slow transform busy for minutes, which a stop does not have.
		if err := ctx.Err(); err != nil && time.Since(began) > s.limits.Timeout {
			return err
		}
		head := events.head(int(s.window.Load()))
		stopped, err := s.attempt(ctx, head, next)
		events.from = head.to
		if stopped != nil {
			events.from = stopped.suspect + 1
			err = s.isolate(ctx, head, stopped.suspect, next)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// isolate runs the events before the suspect again, and then the suspect alone. It
// is condemned only if it fails then too, since time or memory may merely have run
// out while it was in hand.
func (s *step) isolate(ctx context.Context, events span, suspect int, next route) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.window.Store(int64(max(1, (suspect-events.from)/2)))
	if err := s.run(ctx, span{events.batch, events.from, suspect}, next); err != nil {
		return err
	}
	stopped, err := s.attempt(ctx, span{events.batch, suspect, suspect + 1}, next)
	if stopped == nil {
		return err
	}
	result := newResult(s)
	defer result.release()
	if destination := result.fail(s, failure{s.stages[0], s.explain(stopped.cause), true}); destination != nil {
		destination.Append(events.batch.At(suspect))
	}
	if trap, ok := errors.AsType[*sandbox.Fault](stopped.cause); ok {
		result.stack = trap.Stack
	}
	return s.deliver(ctx, span{events.batch, suspect, suspect + 1}, result, &result.passed, next)
}

// attempt makes one call, and sends on what it gives.
func (s *step) attempt(ctx context.Context, events span, next route) (*fault, error) {
	guest, err := s.pool.acquire(ctx)
	if err != nil {
		return nil, err
	}
	result := newResult(s)
	defer result.release()
	passed, stopped := s.call(guest, events, result, next.spent)
	s.pool.release(guest, stopped == nil)
	if stopped != nil {
		return stopped, nil
	}
	return nil, s.deliver(ctx, events, result, passed, next)
}

func (s *step) call(guest *instance, events span, result *result, spent *atomic.Int64) (*event.Batch, *fault) {
	began := time.Now()
	verdicts, err := guest.Process(events.bytes(), began.UnixMilli())
	took := time.Since(began)
	s.charge(took)
	spent.Add(int64(took))
	if err != nil {
		return nil, &fault{err, events.from + min(int(guest.Progress()), events.len()-1)}
	}
	if window := s.window.Load(); int64(events.len()) == window && took < s.limits.Timeout/4 {
		s.window.CompareAndSwap(window, 2*window)
	}
	if len(verdicts) == 0 && events.len() == events.batch.Len() {
		return events.batch, nil
	}
	return &result.passed, result.apply(s, events, verdicts)
}

func (s *step) deliver(ctx context.Context, events span, result *result, passed *event.Batch, next route) error {
	s.account(events, result, passed)
	if len(result.failures) > 0 {
		if err := s.reject(ctx, result, next.output); err != nil {
			return err
		}
	}
	return next.pass(ctx, whole(passed))
}

func (s *step) reject(ctx context.Context, result *result, output Output) error {
	first, pace := result.failures[0], &s.complaint
	if result.stack != "" {
		pace = &s.trace
	}
	pace.Do(func() {
		pairs := []any{"reason", first.reason, "onError", s.onError, "failed_so_far", first.stage.failed.Load()}
		if result.stack != "" {
			pairs = append(pairs, "stack", result.stack)
		}
		first.stage.setup.Log.Warn("the transform failed on an event", pairs...)
	})
	if s.onError != deadLetter {
		return nil
	}
	failures := make([]Failure, len(result.failures))
	for i, failure := range result.failures {
		failures[i] = Failure{Place: failure.stage.section.Path, Reason: failure.reason, Crashed: failure.crashed, Event: result.failed.At(i)}
	}
	return output.Reject(ctx, failures)
}
