package file

import (
	"context"
	"fmt"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
)

// The bytes that may gather during one sync. An optional channel cannot slow its source,
// so it needs more to ride out a slow one.
const putStageSize, offerStageSize = 4 << 20, 32 << 20

// stage holds the events that have been accepted ahead of their sync. One group fills
// while the writer, who owns the other, syncs that.
type stage struct {
	filling, syncing group
	// backlog goes into the journal before all else.
	backlog *backlog
	// added and synced count batches.
	added, synced uint64
	// failure is why the writer is trying again.
	failure error
}

type group struct {
	batch    event.Batch
	receipts []*component.Receipt
	// offered counts the events that no source can read again.
	offered int
	// last is the stage's count of batches with this group's last.
	last uint64
}

func (s *stage) add(batch *event.Batch, receipt *component.Receipt) {
	s.added++
	s.filling.last = s.added
	if size := s.filling.batch.Size(); size < putStageSize && size+batch.Size() >= putStageSize/16 {
		// Events are piling up. Doubling would end with a buffer that is too large to keep.
		s.filling.batch.Grow(0, putStageSize+2*event.TargetSize-size)
	}
	s.filling.batch.AppendRange(batch, 0, batch.Len())
	if receipt == nil {
		s.filling.offered += batch.Len()
		return
	}
	receipt.Hold()
	s.filling.receipts = append(s.filling.receipts, receipt)
}

func (g *group) reset() {
	if cap(g.batch.Bytes()) > 2*putStageSize {
		g.batch = event.Batch{}
	}
	g.batch.Reset()
	clear(g.receipts)
	g.receipts, g.offered = g.receipts[:0], 0
}

// awaitStaged keeps a put from overtaking what was staged before it.
func (c *channel) awaitStaged(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	before := c.stage.added
	isSynced := func() bool { return c.stage.synced >= before && c.stage.backlog == nil }
	c.await(ctx, isSynced)
	// A stop waits for a sync that is under way, but not for a disk that fails.
	c.await(context.WithoutCancel(ctx), func() bool { return isSynced() || c.stage.failure != nil })
	switch {
	case isSynced():
		return nil
	case c.stage.failure != nil:
		return c.stage.failure
	}
	return errNotOpen
}

// writeStaged is the writer. It runs until Close.
func (c *channel) writeStaged() {
	persist := func(attempt func() error) error {
		return c.retry(c.life, storing, func() error {
			err := attempt()
			c.update(func() { c.stage.failure = err })
			return err
		})
	}
	if c.stage.backlog != nil && persist(c.adoptBacklog) != nil {
		return
	}
	for c.takeGroup() {
		if persist(func() error { return c.syncGroup(&c.stage.syncing, false) }) != nil {
			return
		}
	}
}

func (c *channel) takeGroup() (isOpen bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for c.isOpen && c.stage.filling.batch.Len() == 0 {
		c.changed.Wait()
	}
	if c.isOpen {
		c.stage.filling, c.stage.syncing = c.stage.syncing, c.stage.filling
		c.changed.Broadcast()
	}
	return c.isOpen
}

func (c *channel) syncGroup(g *group, lastChance bool) error {
	if err := c.store(&g.batch, lastChance); err != nil {
		return err
	}
	for _, receipt := range g.receipts {
		receipt.Release()
	}
	g.reset()
	c.update(func() { c.stage.synced = g.last })
	return nil
}

// closeStage tries once more. Events with a receipt that it cannot store are read again.
func (c *channel) closeStage() (err error) {
	lost := 0
	for _, g := range []*group{&c.stage.syncing, &c.stage.filling} {
		if err == nil && g.batch.Len() > 0 {
			err = c.syncGroup(g, true)
		}
		if err != nil {
			lost += g.offered
			c.update(func() { c.count(&g.batch, -1) })
		}
	}
	if lost == 0 {
		return nil
	}
	return fmt.Errorf("%d events of an optional channel are lost, because they could not be stored in %s: %w", lost, c.dir, err)
}
