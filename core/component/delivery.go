package component

import (
	"slices"

	"github.com/millrace/millrace/core/event"
)

// Delivery is a borrowed batch on its way into a sink, with what has become of
// each event so far.
type Delivery struct {
	*event.Batch
	settled  []bool
	refusals []Refusal
	filtered []int
}

// Refusal names an event that its destination will never take.
type Refusal struct {
	Index  int
	Reason string
}

// Begin reuses the delivery for another batch.
func (d *Delivery) Begin(batch *event.Batch) {
	d.Batch = batch
	d.settled = slices.Grow(d.settled[:0], batch.Len())[:batch.Len()]
	clear(d.settled)
	d.refusals, d.filtered = d.refusals[:0], d.filtered[:0]
}

// Done marks event i as durable at the destination, so that it is not repeated if
// Deliver goes on to fail. A Deliver that succeeds need not call it.
func (d *Delivery) Done(i int) { d.settled[i] = true }

// Filter marks event i as done, and as let go by the configuration instead of delivered.
// Call it for an event at most once, and in the order of the batch.
func (d *Delivery) Filter(i int) {
	d.Done(i)
	d.filtered = append(d.filtered, i)
}

// Filtered lists the filtered events in order.
func (d *Delivery) Filtered() []int { return d.filtered }

// Refuse makes event i a dead letter, because no retry could deliver it.
func (d *Delivery) Refuse(i int, reason string) {
	d.refusals = append(d.refusals, Refusal{Index: i, Reason: reason})
}

// Settled says for each event whether it was marked done.
func (d *Delivery) Settled() []bool { return d.settled }

// Refusals lists the refused events.
func (d *Delivery) Refusals() []Refusal { return d.refusals }
