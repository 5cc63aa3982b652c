package component

import (
	"sync"
	"sync/atomic"

	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/core/tap"
)

// Counters are a component's running totals, which outlast reloads. The agent keeps the
// fields, and a component adds counters of its own by name. The zero value is ready for use.
type Counters struct {
	In, Out                       tap.Point
	Added, Filtered, DeadLettered atomic.Int64
	Batches                       atomic.Int64
	// Nanoseconds and Traps are a transform's.
	Nanoseconds, Traps atomic.Int64

	byName sync.Map
}

// Get returns the counter with this name, which starts at zero.
func (c *Counters) Get(name string) *atomic.Int64 {
	counter, _ := c.byName.LoadOrStore(name, new(atomic.Int64))
	return counter.(*atomic.Int64)
}

// Snapshot returns the present totals of the named counters.
func (c *Counters) Snapshot() map[string]int64 {
	totals := map[string]int64{}
	for name, counter := range c.byName.Range {
		totals[name.(string)] = counter.(*atomic.Int64).Load()
	}
	return totals
}

// Events returns the present totals of events.
func (c *Counters) Events() status.Events {
	// What leaves is read first, so that it does not run ahead of what came in.
	events := status.Events{Out: c.Out.Events(), Filtered: c.Filtered.Load(), DeadLettered: c.DeadLettered.Load()}
	events.Added, events.In = c.Added.Load(), c.In.Events()
	return events
}
