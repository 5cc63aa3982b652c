package memory

import (
	"context"
	"sync"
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

func TestOnlyASinkThatLimitsItsFlowGetsWholeChunks(t *testing.T) {
	const batchSize, reading = 256 << 10, time.Millisecond
	for name, test := range map[string]struct {
		delivery    func(lease int) time.Duration
		least, most int
	}{
		"a quick sink": {func(int) time.Duration { return reading }, gatherSize, chunkSize / 2},
		"a hiccup": {func(lease int) time.Duration {
			if lease%10 == 9 {
				return 50 * reading
			}
			return reading
		}, gatherSize, chunkSize / 2},
		"a slow sink": {func(int) time.Duration { return 50 * reading }, chunkSize - batchSize, chunkSize},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := fresh(t, nil)
				ctx, stop := context.WithCancel(t.Context())
				var source sync.WaitGroup
				source.Go(func() {
					for batch := sized(batchSize, 0); ctx.Err() == nil; time.Sleep(reading) {
						_ = c.Put(ctx, batch, component.NewReceipt(func() {}))
					}
				})
				largest := 0
				for n := range 2 * fullLag {
					lease, err := c.Take(ctx)
					must(t, err)
					largest = max(largest, lease.Batch().Size())
					time.Sleep(test.delivery(n))
					lease.Commit()
				}
				stop()
				source.Wait()
				if largest < test.least || largest > test.most {
					t.Errorf("the largest lease has %d bytes, want %d to %d", largest, test.least, test.most)
				}
			})
		})
	}
}
