// Package tap counts the events that pass a point of the flow, and lets viewers see some
// of them. A point that nobody watches costs a batch one addition and one load. A viewer
// never holds the flow up: what it has no room for is skipped, and counted.
package tap

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/core/event"
)

// Point is a place that events pass. The zero value is ready for use, by many goroutines.
type Point struct {
	events atomic.Int64
	views  atomic.Pointer[[]*view]
	// mu is for changing the views.
	mu sync.Mutex
}

// Pass counts and shows a whole batch.
func (p *Point) Pass(batch *event.Batch) {
	p.Count(batch.Len())
	p.Show(batch, 0, batch.Len())
}

// Count adds events without showing them.
func (p *Point) Count(events int) { p.events.Add(int64(events)) }

// Events is how many have been counted.
func (p *Point) Events() int64 { return p.events.Load() }

// Show offers the viewers a batch's events from index from up to to, without counting them.
func (p *Point) Show(batch *event.Batch, from, to int) {
	if views := p.views.Load(); views != nil {
		for _, view := range *views {
			view.offer(batch, from, to)
		}
	}
}

// Watched reports whether it has a viewer.
func (p *Point) Watched() bool { return p.views.Load() != nil }

func (p *Point) change(edit func([]*view) []*view) {
	p.mu.Lock()
	defer p.mu.Unlock()
	var views []*view
	if old := p.views.Load(); old != nil {
		views = slices.Clone(*old)
	}
	if views = edit(views); len(views) == 0 {
		p.views.Store(nil)
	} else {
		p.views.Store(&views)
	}
}
