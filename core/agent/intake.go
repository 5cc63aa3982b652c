package agent

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/deadletter"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/route"
	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/core/transform"
)

// intake carries a source's batches to its channels.
type intake struct {
	deadLetters *deadletter.Store
	counters    *component.Counters
	recent      transform.Recent

	mu      sync.Mutex
	current *wiring
	// retired are earlier wirings that batches may still be in.
	retired  []*wiring
	retiring sync.WaitGroup
}

// wiring is one version of a source's interceptors, selector and channels. A batch
// stays in the one that it entered, so a swap makes nothing wait and mixes nothing.
type wiring struct {
	chain    *transform.Chain
	router   *route.Router
	channels []string
	// selector is nil where there is no choice to show.
	selector *box
	batches  sync.WaitGroup

	// ctx outlives the source's own, so that what is under way at a stop goes through.
	ctx  context.Context
	halt context.CancelFunc
}

// wire takes over a plan's chain, and sends the next batch through it.
func (a *Agent) wire(s *source, planned *sourcePlan) {
	in := s.intake
	var channels []component.Channel
	for _, name := range planned.channels {
		channels = append(channels, inletOf(a.channels[name]))
		if s.feed != nil && !slices.Contains(s.feed.channels, name) {
			s.feed.channels = append(s.feed.channels, name)
		}
	}
	next := &wiring{chain: planned.chain, channels: planned.channels}
	counters := new(component.Counters)
	if section := planned.selectorSection; planned.selector.Chooses() {
		counters = a.countersOf(section.Path)
		next.selector = &box{section: section, kind: status.Selector, typeName: planned.selector.Type, counters: counters}
	}
	next.router = route.NewRouter(planned.selector, channels, planned.channels, planned.setup.Log, counters)
	next.ctx, next.halt = context.WithCancel(context.Background())
	planned.chain = nil
	if in.current != nil {
		a.noteSwaps(next.chain.NoteSwaps(in.current.chain))
	}
	in.replace(next)
}

func (in *intake) replace(next *wiring) {
	in.mu.Lock()
	defer in.mu.Unlock()
	old := in.current
	if in.current = next; old == nil {
		return
	}
	in.retired = append(slices.DeleteFunc(in.retired, func(w *wiring) bool { return w.ctx.Err() != nil }), old)
	in.retiring.Go(func() {
		old.batches.Wait()
		old.chain.Close()
		old.halt()
	})
}

// enter returns the wiring for a batch, or nil if the source has gone.
func (in *intake) enter() *wiring {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.current != nil {
		in.current.batches.Add(1)
	}
	return in.current
}

// halt ends all waiting for room in the channels.
func (in *intake) halt() {
	if w := in.enter(); w != nil {
		w.halt()
		w.batches.Done()
	}
	for _, w := range in.earlier() {
		w.halt()
	}
}

func (in *intake) earlier() []*wiring {
	in.mu.Lock()
	defer in.mu.Unlock()
	return slices.Clone(in.retired)
}

// settle returns when no batch is in an earlier wiring to one of the chosen channels. It leaves
// the others alone, since a source takes a batch that fails for the agent's stop.
func (in *intake) settle(grace context.Context, chosen func(channel string) bool) {
	var settling sync.WaitGroup
	for _, w := range in.earlier() {
		if slices.ContainsFunc(w.channels, chosen) {
			settling.Go(func() { await(grace, &w.batches, w.halt) })
		}
	}
	settling.Wait()
}

func (in *intake) close() {
	in.halt()
	in.replace(nil)
	in.retiring.Wait()
}

// admit counts a batch that has come in, and shows it to the taps.
func (in *intake) admit(batch *event.Batch) {
	in.counters.In.Pass(batch)
	in.recent.Note(batch)
}

// send counts a batch once run has taken it through a wiring.
func (in *intake) send(w *wiring, batch *event.Batch, receipt *component.Receipt, run func(transform.Output) error) error {
	if err := run(output{in, w, receipt}); err != nil {
		return err
	}
	in.counters.Out.Pass(batch)
	in.counters.Batches.Add(1)
	receipt.Release()
	return nil
}

var errNoSuchPlace = errors.New("the flow has no such place")

// replay sends a batch in at an interceptor, or before the first for the place "".
func (in *intake) replay(ctx context.Context, place string, batch *event.Batch, receipt *component.Receipt) error {
	w := in.enter()
	if w == nil {
		return errNoSuchPlace
	}
	defer w.batches.Done()
	chain := w.chain
	if place != "" {
		if chain = chain.From(place); chain == nil {
			return errNoSuchPlace
		}
		defer chain.Close()
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(w.ctx, cancel)()
	return chain.Run(ctx, batch, output{in, w, receipt})
}

// output is the end of the chain for one batch.
type output struct {
	intake  *intake
	wiring  *wiring
	receipt *component.Receipt
}

func (o output) Pass(ctx context.Context, batch *event.Batch) error {
	return o.wiring.router.Send(ctx, batch, o.receipt)
}

func (o output) Reject(ctx context.Context, failures []transform.Failure) error {
	letters, now := make([]deadletter.Letter, len(failures)), time.Now()
	for i, failure := range failures {
		letters[i] = deadletter.Letter{Time: now, Place: failure.Place, Reason: failure.Reason, Event: failure.Event}
	}
	return o.intake.deadLetters.Keep(ctx, letters)
}
