package status

import "time"

// Age is how long the oldest event has waited by now, and 0 where Oldest is zero.
func (b Backlog) Age(now time.Time) time.Duration {
	if b.Oldest.IsZero() {
		return 0
	}
	// Another agent's clock may be ahead of this one's.
	return max(0, now.Sub(b.Oldest))
}
