package memory

import (
	"context"
	"time"
)

const (
	// busySize is the size of a lease from which more events are likely to follow at once.
	busySize = 64 << 10
	// gatherSize is enough for a sync where the sink has time to spare.
	gatherSize = 1536 << 10
	// gatherTime is the longest from one take to the next for which events are held back.
	gatherTime = 20 * time.Millisecond
)

// gather lets the events of a busy flow pile up for a moment. A sink that is quicker than its
// sources would otherwise sync for each of their batches. A lone event never waits.
func (c *channel) gather(ctx context.Context) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noteLag()
	if pause := gatherTime - time.Since(c.takenAt); pause > 0 && c.takenSize >= busySize && !c.hasGatheredEnough() {
		c.await(ctx, &c.gathered, pause)
	}
}

// hasGatheredEnough leaves the sources room to go on while the sink works.
func (c *channel) hasGatheredEnough() bool {
	return c.events >= c.maxEvents/2 || c.bytes >= min(c.maxBytes/2, gatherSize)
}

func (c *channel) endGathering() {
	if c.hasGatheredEnough() {
		c.gathered.give()
	}
}
