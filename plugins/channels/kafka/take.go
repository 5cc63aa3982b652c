package kafka

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/kafka"
)

// parcelsPerLease makes a lease up to about 4 MiB.
const parcelsPerLease = 16

// taker is the side of the channel that sinks use. It is in the group only while they do,
// or an agent without a sink would hold partitions that nobody reads.
type taker struct {
	consumer *kafka.Consumer
	patience time.Duration
	// wake tells a waiting Take of a returned lease.
	wake chan struct{}

	lock   sync.Mutex
	member *kafka.Member
	// users counts the Takes under way and the leases that are out.
	users    int
	idle     *time.Timer
	returned []*lease
	// unfinished are the leases that are out or returned, with the time of their first event.
	unfinished map[*lease]int64
}

func (t *taker) Take(ctx context.Context) (component.Lease, error) {
	parcels := t.enter()
	for ctx.Err() == nil {
		if l := t.retake(); l != nil {
			return l, nil
		}
		select {
		case parcel := <-parcels:
			return t.note(t.gather(parcel, parcels)), nil
		case <-t.wake:
		case <-ctx.Done():
		}
	}
	t.exit(nil)
	return nil, ctx.Err()
}

func (t *taker) enter() <-chan *kafka.Parcel {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.users++; t.idle != nil {
		t.idle.Stop()
	}
	if t.member == nil {
		t.member = t.consumer.Join(parcelsPerLease)
	}
	return t.member.Parcels
}

// exit ends a use, which may leave a lease to be taken again.
func (t *taker) exit(rest *lease) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if rest != nil {
		t.returned = append(t.returned, rest)
	}
	t.passOn()
	if t.users--; t.users == 0 {
		t.idle = time.AfterFunc(t.patience, t.close)
	}
}

func (t *taker) retake() *lease {
	t.lock.Lock()
	defer t.lock.Unlock()
	if len(t.returned) == 0 {
		return nil
	}
	l := t.returned[0]
	t.returned = slices.Delete(t.returned, 0, 1)
	t.passOn()
	return l
}

func (t *taker) passOn() {
	if len(t.returned) > 0 {
		select {
		case t.wake <- struct{}{}:
		default:
		}
	}
}

// gather lends a parcel with those that wait behind it.
func (t *taker) gather(first *kafka.Parcel, parcels <-chan *kafka.Parcel) *lease {
	l := &lease{taker: t, batch: first.Batch, parcels: []*kafka.Parcel{first}}
	for len(l.parcels) < parcelsPerLease {
		select {
		case parcel := <-parcels:
			l.batch.AppendRange(parcel.Batch, 0, parcel.Len())
			l.parcels = append(l.parcels, parcel)
			parcel.Release()
		default:
			return l
		}
	}
	return l
}

// close leaves the group, unless a sink has come back. What was returned is not committed,
// and so is read again.
func (t *taker) close() {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.member != nil && t.users == 0 {
		t.idle.Stop()
		t.member.Leave()
		t.member, t.returned = nil, nil
		clear(t.unfinished)
	}
}

type lease struct {
	taker   *taker
	batch   *event.Batch
	parcels []*kafka.Parcel
}

func (l *lease) Batch() *event.Batch { return l.batch }

func (l *lease) Commit() {
	for _, parcel := range l.parcels {
		parcel.Safe()
	}
	l.batch.Release()
	l.taker.forget(l)
	l.taker.exit(nil)
}

func (l *lease) Return(settled []bool) {
	rest := event.NewBatch()
	for i := range l.batch.Len() {
		if i >= len(settled) || !settled[i] {
			rest.Append(l.batch.At(i))
		}
	}
	l.batch.Release()
	if l.batch = rest; rest.Len() == 0 {
		l.Commit()
	} else {
		l.taker.exit(l.taker.note(l))
	}
}
