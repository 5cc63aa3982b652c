// Package beat lets the chores that an agent repeats all day wake it together. Waking costs far
// more than they do, and is most of what an idle agent spends.
package beat

import "time"

const period = 200 * time.Millisecond

// After is time.After for a loop. A pause of whole fifths of a second ends at the nearest fifth
// of the clock.
func After(pause time.Duration) <-chan time.Time {
	if pause%period == 0 {
		now := time.Now()
		pause = now.Add(pause).Round(period).Sub(now)
	}
	return time.After(pause)
}
