package file

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/journal"
	"github.com/millrace/millrace/core/spare"
)

// chunk is a run of events that is lent out as one.
type chunk struct {
	owner *channel
	batch event.Batch
	// numbers are those of the batch's events in the journal.
	numbers spans
	lent    bool
}

var chunks spare.List[chunk]

func newChunk(owner *channel) *chunk {
	k := chunks.Get()
	k.owner = owner
	return k
}

func (k *chunk) reset() {
	k.batch.Reset()
	k.owner, k.numbers, k.lent = nil, k.numbers[:0], false
}

func (k *chunk) recycle() {
	if cap(k.batch.Bytes()) <= 2*chunkSize {
		k.reset()
		chunks.Put(k)
	}
}

func (c *channel) Take(ctx context.Context) (component.Lease, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for {
		c.await(ctx, func() bool { return c.oldestWaiting() != nil || c.hasUnread && !c.isReading })
		switch k := c.oldestWaiting(); {
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case !c.isOpen:
			return nil, errNotOpen
		case k != nil:
			k.lent = true
			return k, nil
		}
		c.readChunk(ctx)
	}
}

func (c *channel) oldestWaiting() *chunk {
	if i := slices.IndexFunc(c.chunks, func(k *chunk) bool { return !k.lent }); i >= 0 {
		return c.chunks[i]
	}
	return nil
}

// readChunk adds the next events to the chunks. It is called with mu held, and lets go of it meanwhile.
func (c *channel) readChunk(ctx context.Context) {
	c.isReading, c.hasUnread = true, false
	c.busy.Add(1)
	defer c.busy.Done()
	c.mu.Unlock()

	k, atEnd := newChunk(c), false
	_ = c.retry(ctx, "reading events", func() error { // Take sees for itself why this gives up.
		err := c.reader.fill(k, c.giveUp)
		// What has been read is delivered first. The next read meets the error again.
		if atEnd = errors.Is(err, io.EOF); atEnd || k.batch.Len() > 0 {
			return nil
		}
		return err
	})

	c.mu.Lock()
	c.isReading, c.hasUnread = false, c.hasUnread || !atEnd
	if k.batch.Len() > 0 {
		c.chunks = append(c.chunks, k)
	} else {
		k.recycle()
	}
	c.changed.Broadcast()
}

// giveUp reports damage, and counts the events that went with it as committed.
func (c *channel) giveUp(damage *journal.Damage) {
	numbers := span{damage.First, damage.First + damage.Lost}
	lost := c.reader.skipped.countMissing(numbers)
	if lost == 0 {
		if damage.Size > 0 {
			c.setup.Log.Warn("a file is damaged, but no undelivered event is affected", "reason", damage)
		}
		return
	}
	damage.Report(c.setup, lost)
	c.position.commit(spans{numbers})
	c.update(func() { c.events -= lost })
}

// Batch implements component.Lease.
func (k *chunk) Batch() *event.Batch { return &k.batch }

// Commit implements component.Lease.
func (k *chunk) Commit() { k.owner.settle(k, k.numbers, nil) }

// Return implements component.Lease.
func (k *chunk) Return(settled []bool) {
	c := k.owner
	if !slices.Contains(settled, true) {
		c.update(func() { k.lent = false })
		return
	}
	var committed spans
	rest, i := newChunk(c), 0
	for _, s := range k.numbers {
		for n := s.from; n < s.to; n, i = n+1, i+1 {
			if i < len(settled) && settled[i] {
				committed = committed.extend(span{n, n + 1})
			} else {
				rest.batch.Append(k.batch.At(i))
				rest.numbers = rest.numbers.extend(span{n, n + 1})
			}
		}
	}
	if rest.batch.Len() == 0 {
		rest.recycle()
		rest = nil
	}
	c.settle(k, committed, rest)
}

// settle ends a lease, and leaves rest, which may be nil, in the chunk's place. After
// Close, the position has no files, and the next run repeats the events.
func (c *channel) settle(k *chunk, committed spans, rest *chunk) {
	c.position.commit(committed)
	c.update(func() {
		place := slices.Index(c.chunks, k)
		c.spentBytes += int64(k.batch.Size())
		if rest == nil {
			c.chunks = slices.Delete(c.chunks, place, place+1)
			c.oldestUnread = k.batch.At(k.batch.Len() - 1).Time()
		} else {
			c.chunks[place] = rest
			c.spentBytes -= int64(rest.batch.Size())
		}
		if c.spentBytes >= c.bounds.segmentSize() || c.isFullOfBytes() {
			c.tidySoon()
		}
		c.events -= committed.count()
	})
	k.recycle()
}
