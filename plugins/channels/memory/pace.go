package memory

import (
	"context"
	"time"
)

// pacePatience is how long after its last take a sink still counts as keeping up.
const pacePatience = 500 * time.Millisecond

// pace holds a source that can read again until the sink's next take, if a whole chunk is ready
// for that. Reading further ahead would cost memory and deliver nothing sooner. Behind a sink
// that is slow or fails, the channel fills to its capacity.
func (c *channel) pace(ctx context.Context, size int) {
	c.mu.Lock()
	patience := pacePatience - time.Since(c.takenAt)
	if patience <= 0 || c.fruitless > 0 || !c.isOneChunkAhead(size) {
		c.mu.Unlock()
		return
	}
	if c.taken == nil {
		c.taken = make(chan struct{})
	}
	taken := c.taken
	c.mu.Unlock()
	select {
	case <-taken:
	case <-time.After(patience):
	case <-ctx.Done():
	case <-c.closed:
	}
}

// isOneChunkAhead is false once there is a real backlog, where waiting would only give this
// source's share to those that are pushed to.
func (c *channel) isOneChunkAhead(size int) bool {
	waiting := c.bytes
	for _, k := range c.chunks {
		if k.lent {
			waiting -= int64(k.batch.Size())
		}
	}
	return waiting > 0 && waiting+int64(size) > chunkSize && waiting < 2*chunkSize
}

func (c *channel) noteTake() {
	if c.takenAt = time.Now(); c.taken != nil {
		close(c.taken)
		c.taken = nil
	}
}
