package agent

import (
	"context"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/deadletter"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/status"
)

// rejecter returns the Setup.Reject of the component at a place.
func (s *shared) rejecter(kind, place string, log hclog.Logger) func(context.Context, *event.Batch, []component.Refusal) error {
	counters, complaint := s.countersOf(place), &rate.Sometimes{Interval: 10 * time.Second}
	return func(ctx context.Context, batch *event.Batch, refusals []component.Refusal) error {
		letters, now := make([]deadletter.Letter, len(refusals)), time.Now()
		for i, refusal := range refusals {
			letters[i] = deadletter.Letter{Time: now, Place: place, Reason: refusal.Reason, Event: batch.At(refusal.Index)}
		}
		if err := s.deadLetters.Keep(ctx, letters); err != nil {
			return err
		}
		// What a source rejects has not passed its intake, where the others are counted.
		if kind == status.Source {
			counters.In.Count(len(letters))
		}
		total := counters.DeadLettered.Add(int64(len(letters)))
		complaint.Do(func() {
			log.Warn("an event cannot go on, and is kept as a dead letter", "reason", refusals[0].Reason, "failed_so_far", total)
		})
		return nil
	}
}
