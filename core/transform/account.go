package transform

import (
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/core/event"
)

// account counts what one call made of its events for each stage, and shows them to taps.
func (s *step) account(events span, result *result, passed *event.Batch) {
	lost := result.filtered
	for i, filtered := range result.filtered {
		s.stages[i].setup.Counters.Filtered.Add(filtered)
	}
	for _, failure := range result.failures {
		counters := failure.stage.setup.Counters
		if failure.stage.failed.Add(1); failure.crashed {
			counters.Traps.Add(1)
		}
		switch s.onError {
		case pass:
			continue
		case drop:
			counters.Filtered.Add(1)
		case deadLetter:
			counters.DeadLettered.Add(1)
		}
		lost[slices.Index(s.stages, failure.stage)]++
	}

	s.stages[0].setup.Counters.In.Show(events.batch, events.from, events.to)
	flowing := events.len()
	for i, stage := range s.stages {
		counters := stage.setup.Counters
		counters.In.Count(flowing)
		flowing -= int(lost[i])
		// Transforms that split events do not share a call.
		if i == len(s.stages)-1 {
			counters.Added.Add(int64(passed.Len() - flowing))
			counters.Out.Show(passed, 0, passed.Len())
			flowing = passed.Len()
		}
		counters.Out.Count(flowing)
	}
}

// charge gives each stage an equal part of a call's time.
func (s *step) charge(took time.Duration) {
	for _, stage := range s.stages {
		stage.setup.Counters.Nanoseconds.Add(int64(took) / int64(len(s.stages)))
	}
}

// apart is the stages of a step, each in a step of its own. What lies between stages that
// share a call never reaches the host, so they run apart while a tap watches there.
type apart struct {
	mu    sync.Mutex
	steps []*step
}

// isWatchedInside reports whether a tap is between two of its stages.
func (s *step) isWatchedInside() bool {
	for i := 1; i < len(s.stages); i++ {
		if s.stages[i-1].setup.Counters.Out.Watched() || s.stages[i].setup.Counters.In.Watched() {
			return true
		}
	}
	return false
}

func (a *apart) of(whole *step) []*step {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.steps == nil {
		for i := range whole.stages {
			a.steps = append(a.steps, newStep(whole.stages[i:i+1]))
		}
	}
	return a.steps
}

// rest frees the instances that are idle.
func (a *apart) rest() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, step := range a.steps {
		step.pool.closeIdle()
	}
}

func (a *apart) release() {
	for _, step := range a.steps {
		step.release()
	}
}
