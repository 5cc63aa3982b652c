package listener

import (
	"testing"
	"time"
)

func TestBytesEarnBackTheTimeSpentWaiting(t *testing.T) {
	const forEver = 1000
	for name, c := range map[string]struct {
		first, each int
		gap         time.Duration
		wantReads   int
	}{
		"a slow link":             {2 << 10, 2 << 10, time.Second, forEver},
		"bursts with long pauses": {64 << 10, 64 << 10, 59 * time.Second, forEver},
		"a pause":                 {1 << 20, 1 << 20, 61 * time.Second, 0},
		"a trickle":               {1, 1, 11 * time.Second, 5},
		"a trickle after a burst": {16 << 20, 1, 11 * time.Second, 6},
	} {
		pace, now, reads := NewPace(time.Minute), time.Unix(0, 0), 0
		for size := c.first; reads < forEver && !now.Add(c.gap).After(pace.Deadline(now)); size = c.each {
			now = now.Add(c.gap)
			pace.Took(size, now)
			reads++
		}
		if reads != c.wantReads {
			t.Errorf("%s lasts for %d reads, want %d", name, reads, c.wantReads)
		}
	}
}
