package file

import (
	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/status"
)

// Backlog implements component.Gauged. It reads nothing, so the age of what an earlier run
// left shows once a sink has asked for it.
func (c *channel) Backlog() status.Backlog {
	c.mu.Lock()
	defer c.mu.Unlock()
	holding := component.Holding{
		Events: c.events, MaxEvents: c.bounds.maxEvents,
		Bytes: c.storedBytes + c.unsyncedBytes, MaxBytes: c.bounds.maxBytes,
		Oldest: c.oldestUnread,
	}
	if saved := c.stage.backlog; saved != nil {
		holding.Events += saved.waiting
	}
	if len(c.chunks) > 0 {
		holding.Oldest = c.chunks[0].batch.At(0).Time()
	}
	return holding.Backlog()
}
