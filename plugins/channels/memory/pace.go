package memory

import (
	"context"
	"time"
)

const (
	// pacePatience is how long after its last take a sink still counts as keeping up.
	pacePatience = 500 * time.Millisecond
	// fullLag is the lag from which a sink counts as the limit of its flow. Less is a hiccup of its disk.
	fullLag = 32
)

// pace holds a source that can read again until the sink's next take, if enough is ready for
// that. Reading further ahead would cost memory and deliver nothing sooner. Behind a sink
// that is slow or fails, the channel fills to its capacity.
func (c *channel) pace(ctx context.Context, size int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if patience := pacePatience - time.Since(c.takenAt); patience > 0 && c.fruitless == 0 && c.isFarEnoughAhead(size) {
		c.await(ctx, &c.taken, patience)
	}
}

// isFarEnoughAhead gives whole chunks only to a sink that needs them to keep up. It is false
// once there is a real backlog, where waiting would only give this source's share to those that
// are pushed to.
func (c *channel) isFarEnoughAhead(size int) bool {
	waiting := c.bytes
	for _, k := range c.chunks {
		if k.lent {
			waiting -= int64(k.batch.Size())
		}
	}
	lead := int64(chunkSize)
	if c.lag < fullLag && waiting >= gatherSize {
		lead /= 2
	}
	return waiting > 0 && waiting+int64(size) > lead && waiting < 2*chunkSize
}

// noteLag is for when a sink comes back for more.
func (c *channel) noteLag() {
	if c.taken.isAwaited() {
		c.lag = min(c.lag+1, 2*fullLag)
	} else {
		c.lag = max(c.lag-1, 0)
	}
}
