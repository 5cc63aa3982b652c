package agent

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/core/beat"
	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/route"
)

const (
	delivering   = "delivery"
	tendInterval = 200 * time.Millisecond
	// stuckAfter is when a delivery that has neither ended nor failed makes its sink unhealthy.
	stuckAfter = 15 * time.Second
)

// sink is a running sink.
type sink struct {
	*part[component.Sink]
	channel     inlet
	channelName string
	group       *route.Group
	started     time.Time
	// busySince is the time from then to the start of the delivery under way, or 0.
	busySince atomic.Int64

	// endTaking lets the delivery under way finish, and halt does not.
	endTaking, halt context.CancelFunc
	loops           sync.WaitGroup

	// turn keeps Deliver and Tend apart.
	turn     sync.Mutex
	delivery component.Delivery
}

func (a *Agent) startSink(planned *sinkPlan) {
	s := &sink{part: planned.part, channel: inletOf(a.channels[planned.channel]), channelName: planned.channel, group: planned.group, started: time.Now()}
	planned.started = true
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
		_ = s.setup.Health.Retry(taking, delivering, deliverNext)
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
			s.setup.Health.Report(delivering, err)
		}
	}
}

func (s *sink) deliver(ctx context.Context, lease component.Lease) error {
	batch, counters := lease.Batch(), s.setup.Counters
	// Taps see each attempt, which shows what a blocked sink is stuck on.
	s.channel.counters.Out.Show(batch, 0, batch.Len())
	counters.In.Show(batch, 0, batch.Len())
	counters.Get("attempted").Add(int64(batch.Len()))
	s.delivery.Begin(batch)
	s.busySince.Store(max(1, int64(time.Since(s.started))))
	s.turn.Lock()
	err := s.component.Deliver(ctx, &s.delivery)
	s.turn.Unlock()
	s.busySince.Store(0)

	if err == nil {
		counters.Batches.Add(1)
	} else {
		counters.Get("failed_deliveries").Add(1)
	}
	if err == nil && len(s.delivery.Refusals()) == 0 && len(s.delivery.Filtered()) == 0 {
		s.countSettled(batch.Len())
		counters.Out.Pass(batch)
		lease.Commit()
		return nil
	}
	keepErr := s.settleEach(ctx, err == nil)
	lease.Return(s.delivery.Settled())
	return cmp.Or(err, keepErr)
}

// settleEach counts what was delivered, and settles refused events once they are dead letters.
func (s *sink) settleEach(ctx context.Context, succeeded bool) error {
	refusals, settled := s.delivery.Refusals(), s.delivery.Settled()
	for i := range settled {
		settled[i] = settled[i] || succeeded
	}
	for _, refusal := range refusals {
		settled[refusal.Index] = false
	}
	delivered, filtered := 0, s.delivery.Filtered()
	for i, done := range settled {
		if _, isFiltered := slices.BinarySearch(filtered, i); done && !isFiltered {
			delivered++
			s.setup.Counters.Out.Show(s.delivery.Batch, i, i+1)
		}
	}
	s.countSettled(delivered + len(filtered))
	s.setup.Counters.Filtered.Add(int64(len(filtered)))
	s.setup.Counters.Out.Count(delivered)
	if len(refusals) == 0 {
		return nil
	}
	if err := s.setup.Reject(ctx, s.delivery.Batch, refusals); err != nil {
		return err
	}
	s.countSettled(len(refusals))
	for _, refusal := range refusals {
		settled[refusal.Index] = true
	}
	return nil
}

// countSettled counts events as moved from the channel to the sink. Until then they may come again.
func (s *sink) countSettled(events int) {
	s.channel.counters.Out.Count(events)
	s.setup.Counters.In.Count(events)
}

// stuckFor is how long the present delivery has taken, if that is too long.
func (s *sink) stuckFor() time.Duration {
	since := time.Duration(s.busySince.Load())
	if taken := time.Since(s.started) - since; since > 0 && taken > stuckAfter {
		return taken
	}
	return 0
}

func (s *sink) tend(taking, working context.Context, tender component.Tender) {
	attempt := func() error {
		s.turn.Lock()
		defer s.turn.Unlock()
		return tender.Tend(working)
	}
	for {
		select {
		case <-taking.Done():
			return
		case <-beat.After(tendInterval):
			_ = s.setup.Health.Retry(taking, "closing files", attempt)
		}
	}
}
