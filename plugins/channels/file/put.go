package file

import (
	"context"
	"fmt"
	"sync"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/journal"
)

const storing = "storing events"

// Put stages a batch that has a receipt, so that its source reads on during the sync.
// Any other is answered for on return, and has to be synced by then.
func (c *channel) Put(ctx context.Context, batch *event.Batch, receipt *component.Receipt) error {
	if batch.Len() == 0 {
		return nil
	}
	if err := c.admit(ctx, batch, receipt); err != nil || receipt != nil {
		return err
	}
	defer c.busy.Done()
	err := c.awaitStaged(ctx)
	if err == nil {
		err = c.retry(ctx, storing, func() error { return c.store(batch, ctx.Err() != nil) })
	}
	if err != nil {
		c.update(func() { c.count(batch, -1) })
	}
	return err
}

// admit waits for room. At a stop it admits a batch without, since another channel may
// have it already.
func (c *channel) admit(ctx context.Context, batch *event.Batch, receipt *component.Receipt) error {
	select {
	case c.entrance <- struct{}{}:
		defer func() { <-c.entrance }()
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.await(ctx, func() bool {
		return !c.isFull() && c.stage.failure == nil && (receipt == nil || c.stage.filling.batch.Size() < putStageSize)
	})
	switch {
	case !c.isOpen:
		return errNotOpen
	case c.stage.failure != nil:
		return c.stage.failure
	case receipt == nil:
		c.busy.Add(1)
	default:
		c.stage.add(batch, receipt)
		c.changed.Broadcast()
	}
	c.count(batch, +1)
	return nil
}

func (c *channel) Offer(batch *event.Batch) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isOpen || c.isFull() || c.stage.failure != nil || c.stage.filling.batch.Size() >= offerStageSize {
		return false
	}
	if batch.Len() > 0 {
		c.stage.add(batch, nil)
		c.count(batch, +1)
		c.changed.Broadcast()
	}
	return true
}

func (c *channel) count(batch *event.Batch, sign int64) {
	if c.events == 0 && batch.Len() > 0 {
		c.oldestUnread = batch.At(0).Time()
	}
	c.events += sign * int64(batch.Len())
	c.unsyncedBytes += sign * int64(batch.Size())
}

func (c *channel) isFull() bool { return c.events >= c.bounds.maxEvents || c.isFullOfBytes() }

// isFullOfBytes lets an empty channel take events even while its old files cannot be deleted.
func (c *channel) isFullOfBytes() bool {
	return c.events > 0 && c.storedBytes+c.unsyncedBytes >= c.bounds.maxBytes
}

var entryLists = sync.Pool{New: func() any { return new([]journal.Entry) }}

// store syncs a batch that has been counted. As a last chance, it goes below
// minimumRequiredSpace.
func (c *channel) store(batch *event.Batch, lastChance bool) error {
	if !lastChance {
		if err := c.claimFreeSpace(int64(batch.Size())); err != nil {
			return err
		}
	}
	entries := entryLists.Get().(*[]journal.Entry)
	defer entryLists.Put(entries)
	*entries = journal.AppendEventEntries((*entries)[:0], batch, 0, batch.Len())
	defer clear(*entries)
	if err := c.journal.Append(*entries...); err != nil {
		return err
	}
	c.update(func() {
		c.unsyncedBytes -= int64(batch.Size())
		c.storedBytes, c.hasUnread = c.journal.Size(), true
	})
	return nil
}

// claimFreeSpace spares small batches a look at the disk for each of them.
func (c *channel) claimFreeSpace(size int64) error {
	const bytesPerLook = 256 << 10
	if c.uncheckedRoom.Add(-size) > 0 {
		return nil
	}
	c.mu.Lock()
	required := c.bounds.minFree
	c.mu.Unlock()
	err := checkFreeSpace(c.dir, required)
	if err == nil {
		c.uncheckedRoom.Store(bytesPerLook)
	}
	return err
}

func checkFreeSpace(dir string, required int64) error {
	// Where the free space cannot be known, the write itself tells.
	if free, err := freeSpace(dir); err == nil && required > 0 && free < uint64(required) {
		return fmt.Errorf("the disk of %s has %d bytes free, and minimumRequiredSpace is %d; free some space, or lower that", dir, free, required)
	}
	return nil
}
