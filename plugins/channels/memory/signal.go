package memory

import (
	"context"
	"time"
)

// signal wakes those who wait for something that happens under the channel's lock. It costs
// nothing while no one does.
type signal struct{ given chan struct{} }

func (s *signal) isAwaited() bool { return s.given != nil }

func (s *signal) give() {
	if s.isAwaited() {
		close(s.given)
		s.given = nil
	}
}

// await lets go of the lock while it waits, which is at most for patience.
func (c *channel) await(ctx context.Context, s *signal, patience time.Duration) {
	if s.given == nil {
		s.given = make(chan struct{})
	}
	given := s.given
	c.mu.Unlock()
	defer c.mu.Lock()
	select {
	case <-given:
	case <-time.After(patience):
	case <-ctx.Done():
	case <-c.closed:
	}
}
