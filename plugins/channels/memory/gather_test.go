package memory

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyABusyFlowsEventsAreGathered(t *testing.T) {
	const soon = gatherTime / 4
	for name, test := range map[string]struct {
		taken, arrives int
		waits          time.Duration
		events         int
	}{
		"after a lone event":    {taken: 100, arrives: 100, events: 1},
		"after a large lease":   {taken: busySize, arrives: 100, waits: gatherTime, events: 2},
		"until enough is there": {taken: busySize, arrives: chunkSize / 2, waits: soon, events: 2},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				c := fresh(t, nil)
				must(t, c.Put(t.Context(), sized(test.taken, 0), nil))
				take(t, c, 0).Commit()
				put(t, c, 1)
				defer time.AfterFunc(soon, func() { _ = c.Put(t.Context(), sized(test.arrives, 2), nil) }).Stop()
				began := time.Now()
				lease, err := c.Take(t.Context())
				must(t, err)
				if waited := time.Since(began); waited != test.waits || lease.Batch().Len() != test.events {
					t.Errorf("got %d events after %v on the simulated clock", lease.Batch().Len(), waited)
				}
			})
		})
	}
}
