package agent

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/transform"
)

const takingIn = "taking events in"

// source is a source of the flow. It outlasts the components that a reload puts under its name.
type source struct {
	*part[component.Source]
	intake *intake
	// feed is nil while the component waits to be opened.
	feed *feed
	// heldUp says so to other goroutines.
	heldUp atomic.Bool
	// earlier is what ran under this name before, if anything.
	earlier *part[component.Source]

	// runs are that of the component, and those of retired ones that still have peers.
	runs    sync.WaitGroup
	running context.Context
	endRuns context.CancelFunc
}

// placeSource puts a planned source into the flow, where no component is open under its name.
func (a *Agent) placeSource(planned *sourcePlan) *source {
	s := a.sources[planned.section.Name]
	if s == nil {
		s = &source{intake: &intake{deadLetters: a.deadLetters, counters: planned.setup.Counters}}
	}
	if s.running == nil || s.running.Err() != nil {
		s.running, s.endRuns = context.WithCancel(context.Background())
	}
	a.wire(s, planned)
	a.locked(func() { s.part, a.sources[planned.section.Name] = planned.part, s })
	return s
}

// run starts the component, which is open.
func (s *source) run() {
	feed := &feed{part: s.part, intake: s.intake, channels: slices.Clone(s.intake.current.channels)}
	s.feed = feed
	s.heldUp.Store(false)
	running := s.running
	s.runs.Go(func() {
		_ = feed.setup.Health.Retry(running, takingIn, func() error { // It fails only because the source is being stopped.
			err := feed.component.Run(running, feed)
			feed.failed.Store(err != nil)
			return err
		})
		_ = feed.convoy.finish() // What fails is not safe, and so is read again.
	})
}

// stop returns when the source sends no more. Once grace has ended, nothing waits
// for room in a channel.
func (s *source) stop(grace context.Context) {
	s.endRuns()
	await(grace, &s.runs, s.intake.halt)
}

// feed is an open component, with the intake as it sees it.
type feed struct {
	*part[component.Source]
	intake *intake
	// channels are all that it has been wired to, and so may hold its events.
	channels []string
	// A source that failed shows that it has recovered by sending again.
	failed atomic.Bool
	// unsafe counts the batches of which it waits to hear that they are safe.
	unsafe atomic.Int64
	// orphaned says that it will never hear of some, since their channel has gone.
	orphaned bool
	perished atomic.Bool
	convoy   convoy
}

func (f *feed) Send(batch *event.Batch, safe func()) error {
	if f.failed.Load() && f.failed.Swap(false) {
		f.setup.Health.Report(takingIn, nil)
	}
	w := f.intake.enter()
	// A source that is told when its events are safe need not wait for their transforms.
	if workers := w.chain.Workers(batch); safe != nil && workers > 1 {
		return f.sendAside(w, workers, batch, safe)
	}
	defer w.batches.Done()
	if err := f.convoy.finish(); err != nil {
		return err
	}
	f.intake.admit(batch)
	return f.send(w, batch, safe, func(to transform.Output) error { return w.chain.Run(w.ctx, batch, to) })
}

// sendAside has one batch more under way than can be worked on, so that a worker need not
// wait while its last one does.
func (f *feed) sendAside(w *wiring, workers int, batch *event.Batch, safe func()) error {
	if err := f.convoy.awaitRoom(workers + 1); err != nil {
		w.batches.Done()
		return err
	}
	f.intake.admit(batch)
	own := copyOf(batch)
	f.convoy.join(func(ahead *member) error {
		defer w.batches.Done()
		defer copies.Put(own)
		return f.send(w, own, safe, func(to transform.Output) error {
			// A batch of which nothing remains has not waited for its turn yet.
			return cmp.Or(w.chain.RunAside(w.ctx, own, ahead == nil, behind{to, ahead}), ahead.wait())
		})
	})
	return nil
}

func (f *feed) send(w *wiring, batch *event.Batch, safe func(), run func(transform.Output) error) error {
	if safe == nil {
		return f.intake.send(w, batch, nil, run)
	}
	f.unsafe.Add(1)
	receipt := component.NewReceipt(func() {
		safe()
		f.unsafe.Add(-1)
	})
	receipt.PerishesWith(&f.perished)
	err := f.intake.send(w, batch, receipt, run)
	if err != nil {
		f.unsafe.Add(-1)
	}
	return err
}

// reliesOn reports whether its position may wait for one of the chosen channels.
func (f *feed) reliesOn(chosen func(channel string) bool) bool {
	return f != nil && !f.info.Pushed && slices.ContainsFunc(f.channels, chosen)
}
