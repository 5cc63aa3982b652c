package memory

import (
	"sync"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/status"
)

// gauge has a lock of its own, since the channel's is held while the saved backlog is read
// or written.
type gauge struct {
	mu      sync.Mutex
	holding component.Holding
}

// Backlog implements component.Gauged. After Close it tells what was left undelivered.
func (c *channel) Backlog() status.Backlog {
	c.gauge.mu.Lock()
	defer c.gauge.mu.Unlock()
	return c.gauge.holding.Backlog()
}

// updateGauge is called with the channel's lock held.
func (c *channel) updateGauge() {
	holding := component.Holding{Events: c.events, MaxEvents: c.maxEvents, Bytes: c.bytes, MaxBytes: c.maxBytes}
	if len(c.chunks) > 0 {
		holding.Oldest = c.chunks[0].batch.At(0).Time()
	}
	c.gauge.mu.Lock()
	defer c.gauge.mu.Unlock()
	c.gauge.holding = holding
}
