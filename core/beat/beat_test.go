package beat

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestPausesOfWholeFifthsEndTogether(t *testing.T) {
	const ms = time.Millisecond
	for _, test := range []struct{ begin, pause, end time.Duration }{
		{0, 200 * ms, 200 * ms},
		{30 * ms, 200 * ms, 200 * ms},
		{170 * ms, 400 * ms, 600 * ms},
		{70 * ms, 100 * ms, 170 * ms},
		{30 * ms, 250 * ms, 280 * ms},
		{30 * ms, 10 * ms, 40 * ms},
	} {
		synctest.Test(t, func(t *testing.T) {
			midnight := time.Now()
			time.Sleep(test.begin)
			<-After(test.pause)
			if got := time.Since(midnight); got != test.end {
				t.Errorf("%v from %v ended at %v, want %v", test.pause, test.begin, got, test.end)
			}
		})
	}
}
