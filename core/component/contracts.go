// Package component holds the contracts between the agent and its sources,
// channels and sinks, and the declarations by which they are found.
//
// The contracts add up to one promise: every event that the agent has taken in
// is delivered at least once, filtered because the configuration says so, or
// kept as a dead letter.
//
// A component is built from its settings without touching the network or changing
// anything, because "millrace check" builds it too.
package component

import (
	"context"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/status"
)

// Source takes events in.
type Source interface {
	// Open claims what the agent must not start without, such as a port. No source
	// runs until all have opened. An error ends the agent.
	Open() error

	// Run sends events until ctx ends. It then sends what it has already taken from
	// its peers, answers them, and returns nil once it has no Send under way. A
	// source that has nothing more to read may return nil earlier. After an error
	// the agent shows the source as unhealthy, waits, and calls Run again.
	Run(ctx context.Context, intake Intake) error

	// Close comes after the sinks have stopped, so that the source can record its
	// last position. It also follows an Open that no Run followed.
	Close() error
}

// Retirer is a source whose peers can outlast a change of its settings.
type Retirer interface {
	// Retire comes instead of Close, and gives up the port. Run goes on serving the
	// peers that it has, and returns when they have left.
	Retire() error
}

// Perisher is a source whose originals can vanish before their events are safe, as a
// truncated log does.
type Perisher interface {
	// Perished is asked at a stop, between Run and Close. If it says true, the channels
	// keep all the source's undelivered events instead of leaving them to be read again.
	Perished() bool
}

// Intake is where a source sends its events. Many goroutines may use it at once.
type Intake interface {
	// Send passes a borrowed batch through the source's interceptors and selector,
	// and returns nil when its channels have accepted it. It waits while they are
	// full, which is the agent's back-pressure. It fails only when the agent is
	// stopping, and the events then count as not taken in.
	//
	// A source that can read the events again passes safe, and moves its position
	// only when that is called: once, from any goroutine, perhaps before Send returns
	// or before the call for an earlier batch, and never if Send fails or the events
	// stay undelivered. It must not block. A source that is pushed to passes nil.
	//
	// With safe, Send may return while the batch is still being transformed. The channels get
	// the batches in the order of the calls all the same. If it then fails, so do all behind it,
	// and a later call, if there is one, reports that.
	Send(batch *event.Batch, safe func()) error
}

// Channel holds events between sources and sinks. Many goroutines may use it at once.
type Channel interface {
	// Open claims the channel's storage and resumes what an earlier run left.
	Open() error

	// Put copies a batch in, whole, as soon as the channel is not full. The channel
	// holds the receipt until the events are safe with it or beyond it. When ctx
	// ends it waits no longer: it takes the events if it can still keep them, and
	// otherwise returns an error.
	Put(ctx context.Context, batch *event.Batch, receipt *Receipt) error

	// Offer is Put for an optional channel: it never waits, and reports whether it
	// took the batch.
	Offer(batch *event.Batch) bool

	// Take waits for events and lends the oldest to one sink, as many as are worth
	// one sync at the destination.
	Take(ctx context.Context) (Lease, error)

	// Drain waits until the channel holds nothing that would be at risk if the agent
	// stopped, or until ctx ends.
	Drain(ctx context.Context)

	// Reconfigure prepares to take over the settings of next, a channel of any type
	// that is built but never opened, while keeping its events. It changes nothing
	// until apply is called. An error says why that needs a restart.
	Reconfigure(next Channel) (apply func(), err error)

	// Close keeps for the next run all undelivered events that no source can read again.
	Close() error
}

// Gauged is a channel that can tell what it holds.
type Gauged interface {
	// Backlog answers at once, without the network, from any goroutine and also after Close.
	Backlog() status.Backlog
}

// Secluded is a channel of a Shared type whose settings may keep other agents out.
type Secluded interface {
	// IsSecluded says that it needs a source and a sink in this agent after all.
	IsSecluded() bool
}

// Lease is a run of events that a channel has lent out. Exactly one call of Commit
// or Return ends it.
type Lease interface {
	Batch() *event.Batch

	// Commit says that every event is durable at its destination or a dead letter.
	Commit()

	// Return hands the events back to be taken again, first. Those whose index is
	// true in settled are committed instead.
	Return(settled []bool)
}

// Sink writes events to a destination. The agent calls its methods one at a time.
// A sink connects on first use, so a destination that is down never keeps the
// agent from starting.
type Sink interface {
	// Deliver returns nil only when every event is durable at the destination or has
	// been refused. After an error the agent shows the sink as unhealthy, waits, and
	// offers again what was neither marked done nor refused. When ctx ends it gives
	// up promptly.
	Deliver(ctx context.Context, delivery *Delivery) error

	// Close finishes and publishes what is open, giving up when ctx ends.
	Close(ctx context.Context) error
}

// Tender is a sink with work that falls due by the clock, such as rolling a file.
type Tender interface {
	// Tend is called several times a second, never beside another method. After an
	// error the sink shows as unhealthy, and the next call comes after a back-off.
	Tend(ctx context.Context) error
}

// BodyWriter is a sink that may be set to write an event's body and nothing else.
type BodyWriter interface {
	WritesBodiesAlone() bool
}

// Reviewer is a channel or sink that checks its settings against where its events come from.
type Reviewer interface {
	// Review comes after building, and blames a setting as Build does.
	Review(upstream []Upstream) error
}

// Upstream is a built source or channel whose events reach a Reviewer.
type Upstream struct {
	Component any
	// Direct says that no interceptor or selector lies between them.
	Direct bool
}
