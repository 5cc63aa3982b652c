package listener

import (
	"fmt"
	"time"
)

// slowestKiB is the least that a peer must send in a second, once it has used up its time-out.
const slowestKiB = 1

// Pace times the reads of one message. A time-out for each read would let a peer that trickles
// bytes keep its share of the Budget for ever. So waiting uses the time-out up, and bytes earn it back.
type Pace struct {
	timeout, left time.Duration
	since         time.Time
}

// NewPace allows a pause of timeout.
func NewPace(timeout time.Duration) Pace { return Pace{timeout: timeout, left: timeout} }

// Deadline returns that of a read that begins now.
func (p *Pace) Deadline(now time.Time) time.Time {
	p.since = now
	return now.Add(p.left)
}

// Took notes what that read gave.
func (p *Pace) Took(size int, now time.Time) {
	earned := time.Duration(size) * (time.Second / (slowestKiB << 10))
	p.left = min(p.timeout, p.left-now.Sub(p.since)+earned)
}

// TooSlow words what a message did that missed its deadline, given the time-out and its key.
func TooSlow(timeout time.Duration, key string) string {
	return fmt.Sprintf("paused for %d ms (%s), or fell that far behind a pace of %d KiB a second", timeout.Milliseconds(), key, slowestKiB)
}
