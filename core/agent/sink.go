package agent

import (
	"cmp"
	"context"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/deadletter"
	"github.com/millrace/millrace/core/route"
)

const tendInterval = 200 * time.Millisecond

// sink is a running sink.
type sink struct {
	*part[component.Sink]
	channel     component.Channel
	channelName string
	group       *route.Group
	deadLetters *deadletter.Store

	// endTaking lets the delivery under way finish, and halt does not.
	endTaking, halt context.CancelFunc
	loops           sync.WaitGroup

	// turn keeps Deliver and Tend apart.
	turn      sync.Mutex
	delivery  component.Delivery
	complaint rate.Sometimes
}

func (a *Agent) startSink(planned *sinkPlan) {
	s := &sink{part: planned.part, channel: a.channels[planned.channel].component, channelName: planned.channel, group: planned.group, deadLetters: a.deadLetters}
	planned.started = true
	s.complaint.Interval = 10 * time.Second
	working, halt := context.WithCancel(context.Background())
	taking, endTaking := context.WithCancel(working)
	s.halt, s.endTaking = halt, endTaking
	run := s.run
	if s.group != nil {
		run = s.runInGroup
	}
	s.loops.Go(func() { run(taking, working) })
	if tender, ok := s.component.(component.Tender); ok {
		s.loops.Go(func() { s.tend(taking, working, tender) })
	}
	a.locked(func() { a.sinks[s.section.Name] = s })
}

// stopSinks stops and closes the sinks that are chosen.
func (a *Agent) stopSinks(grace context.Context, chosen func(*sink) bool) {
	var stopping sync.WaitGroup
	for name, s := range a.sinks {
		if chosen(s) {
			a.locked(func() { delete(a.sinks, name) })
			stopping.Go(func() { s.stop(grace) })
		}
	}
	stopping.Wait()
}

// stop only warns, since every event that the sink committed is durable already.
func (s *sink) stop(grace context.Context) {
	defer s.freeEmbedded()
	defer s.halt()
	s.endTaking()
	await(grace, &s.loops, s.halt)
	ctx, cancel := context.WithTimeout(context.Background(), closePeriod)
	defer cancel()
	if err := s.component.Close(ctx); err != nil {
		s.setup.Log.Warn("could not finish its files", "reason", err)
	}
}

// run delivers until taking ends. Retry fails for no other reason.
func (s *sink) run(taking, working context.Context) {
	deliverNext := func() error {
		lease, err := s.channel.Take(taking)
		if err != nil {
			return err
		}
		return s.deliver(working, lease)
	}
	for taking.Err() == nil {
		_ = s.setup.Health.Retry(taking, "delivery", deliverNext)
	}
}

// runInGroup leaves the pauses after failed deliveries to the group, which counts on a sink
// being there when its turn comes.
func (s *sink) runInGroup(taking, working context.Context) {
	var lease component.Lease
	take := func() (err error) {
		lease, err = s.group.Take(taking, s.section.Name, s.channel)
		return err
	}
	for s.setup.Health.Retry(taking, "taking events", take) == nil {
		err := s.deliver(working, lease)
		if s.group.Report(s.section.Name, err != nil); working.Err() == nil {
			s.setup.Health.Report("delivery", err)
		}
	}
}

func (s *sink) deliver(ctx context.Context, lease component.Lease) error {
	s.delivery.Begin(lease.Batch())
	s.turn.Lock()
	err := s.component.Deliver(ctx, &s.delivery)
	s.turn.Unlock()

	refusals, settled := s.delivery.Refusals(), s.delivery.Settled()
	if err == nil && len(refusals) == 0 {
		s.count("delivered", len(settled))
		lease.Commit()
		return nil
	}
	for i := range settled {
		settled[i] = settled[i] || err == nil
	}
	for _, refusal := range refusals {
		settled[refusal.Index] = false
	}
	delivered := 0
	for _, done := range settled {
		if done {
			delivered++
		}
	}
	s.count("delivered", delivered)
	keepErr := s.keep(ctx, refusals)
	lease.Return(settled)
	return cmp.Or(err, keepErr)
}

// keep makes dead letters of refused events, and settles them once they are synced.
func (s *sink) keep(ctx context.Context, refusals []component.Refusal) error {
	if len(refusals) == 0 {
		return nil
	}
	letters := lettersOf(s.section.Path, s.delivery.Batch, refusals)
	if err := s.deadLetters.Keep(ctx, letters); err != nil {
		return err
	}
	for _, refusal := range refusals {
		s.delivery.Done(refusal.Index)
	}
	total := s.count("failed", len(letters))
	s.complaint.Do(func() {
		s.setup.Log.Warn("an event cannot be written, and is kept as a dead letter", "reason", refusals[0].Reason, "failed_so_far", total)
	})
	return nil
}

func (s *sink) count(name string, events int) int64 {
	return s.setup.Counters.Get(name).Add(int64(events))
}

func (s *sink) tend(taking, working context.Context, tender component.Tender) {
	attempt := func() error {
		s.turn.Lock()
		defer s.turn.Unlock()
		return tender.Tend(working)
	}
	ticker := time.NewTicker(tendInterval)
	defer ticker.Stop()
	for {
		select {
		case <-taking.Done():
			return
		case <-ticker.C:
			_ = s.setup.Health.Retry(taking, "closing files", attempt)
		}
	}
}
