package memory

import (
	"slices"
	"sort"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/spare"
)

// chunkSize is how many bytes are worth one sync at a destination. Only a chunk with
// a single event is larger.
const chunkSize = 4 << 20

// chunk is a run of events that is lent out as one. While it is lent, nobody changes it.
type chunk struct {
	owner *channel
	batch event.Batch
	spans []span
	lent  bool
}

// origin is what, besides the chunk, has a copy of some events.
type origin struct {
	receipt *component.Receipt // their source
	resumed bool               // the backlog on disk
}

// span is the events from index from up to to, which share an origin. It is one
// holder of the receipt.
type span struct {
	origin
	from, to int
	// adopted has the events saved at the stop, although their source could read them again.
	adopted bool
}

// chunks is apart from the pool of batches so that no connection ends up holding one.
var chunks spare.List[chunk]

func newChunk(owner *channel) *chunk {
	k := chunks.Get()
	k.owner = owner
	return k
}

func (k *chunk) recycle() {
	if cap(k.batch.Bytes()) > 2*chunkSize {
		return
	}
	k.batch.Reset()
	clear(k.spans)
	k.owner, k.spans, k.lent = nil, k.spans[:0], false
	chunks.Put(k)
}

func (k *chunk) add(batch *event.Batch, from, to int, o origin) {
	start := k.batch.Len()
	if size := k.batch.Size(); size+len(batch.Range(from, to)) >= chunkSize/16 {
		// Events are piling up. Growing step by step would leave as much again as garbage.
		// A sink that keeps up takes them before they need more than half a chunk.
		k.batch.Grow(0, max(0, chunkSize/2-size))
	}
	k.batch.AppendRange(batch, from, to)
	if last := len(k.spans) - 1; last >= 0 && k.spans[last].origin == o {
		k.spans[last].to = k.batch.Len()
		return
	}
	o.receipt.Hold()
	k.spans = append(k.spans, span{origin: o, from: start, to: k.batch.Len()})
}

// fitting says how many of the events from index from up to to fit in room bytes.
func fitting(batch *event.Batch, from, to, room int) int {
	return sort.Search(to-from, func(n int) bool { return len(batch.Range(from, from+n+1)) > room })
}

func (k *chunk) resumedEvents() int {
	count := 0
	for _, s := range k.spans {
		if s.resumed {
			count += s.to - s.from
		}
	}
	return count
}

// Batch implements component.Lease.
func (k *chunk) Batch() *event.Batch { return &k.batch }

// Commit implements component.Lease.
func (k *chunk) Commit() {
	for _, s := range k.spans {
		s.receipt.Begin()
	}
	k.finish(nil)
}

// Return implements component.Lease.
func (k *chunk) Return(settled []bool) {
	if !slices.Contains(settled, true) {
		k.owner.takeBack(k)
		return
	}
	var rest *chunk
	for _, s := range k.spans {
		for i := s.from; i < s.to; i++ {
			if i < len(settled) && settled[i] {
				s.receipt.Begin()
				continue
			}
			if rest == nil {
				rest = newChunk(k.owner)
			}
			rest.add(&k.batch, i, i+1, s.origin)
		}
	}
	k.finish(rest)
}

// finish ends the lease, leaving rest, which may be nil, in the chunk's place.
func (k *chunk) finish(rest *chunk) {
	// Sources hear of it outside the channel's lock, and before Drain returns.
	for _, s := range k.spans {
		s.receipt.Release()
	}
	k.owner.replace(k, rest)
	k.recycle()
}
