package memory

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace/millrace/core/component"
)

func TestASourceThatCanReadAgainKeepsPaceWithASinkThatKeepsUp(t *testing.T) {
	const delivery, large = pacePatience / 10, chunkSize * 2 / 3
	commitAndTake := func(c component.Channel, lease component.Lease) {
		time.AfterFunc(delivery, func() {
			lease.Commit()
			_, _ = c.Take(context.Background())
		})
	}
	for name, test := range map[string]struct {
		sink   func(component.Channel, component.Lease)
		pushed bool
		waits  time.Duration
	}{
		"until the next take":        {sink: commitAndTake, waits: delivery},
		"once for a sink that hangs": {sink: func(component.Channel, component.Lease) {}, waits: pacePatience},
		"not for a sink that failed": {sink: func(_ component.Channel, l component.Lease) { l.Return(nil) }},
		"not if it is pushed to":     {sink: func(component.Channel, component.Lease) {}, pushed: true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := fresh(t, nil)
				put(t, c, 0)
				test.sink(c, take(t, c, 0))
				began := time.Now()
				for n := 1; n <= 2 || test.waits != delivery && n <= 5; n++ {
					if test.pushed {
						must(t, c.Put(t.Context(), sized(large, n), nil))
					} else {
						putReplayable(t, c, sized(large, n))
					}
				}
				if waited := time.Since(began); waited != test.waits {
					t.Errorf("waited %v on the simulated clock, want %v", waited, test.waits)
				}
			})
		})
	}
}
