package transform

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/core/event"
)

const (
	// asideCallSize keeps what a call reads and writes in the processor's cache.
	asideCallSize = 32 << 10
	// maxAsideTime keeps a stop from waiting for several slow batches. Pieces serve those as well.
	maxAsideTime = 100 * time.Millisecond
)

// Workers is how many batches like this one may run side by side. It is 1 if the chain is empty,
// keeps state or is not known to be quick, or if the batch is very large.
func (c *Chain) Workers(batch *event.Batch) int {
	if expected := c.expectedTime(batch); expected == 0 || expected > maxAsideTime {
		return 1
	}
	return c.idleWorkers(batch, 0)
}

// RunAside is Run for one of several batches side by side, for which Workers is more than 1. It
// uses the output only when all the work is done, so that may wait for its turn. Only a batch
// that is alone gets help from idle processors.
func (c *Chain) RunAside(ctx context.Context, batch *event.Batch, isAlone bool, output Output) error {
	return c.timed(batch, func(others int, spent *atomic.Int64) error {
		if pieces, workers := c.plan(batch, others); isAlone && workers > 1 {
			return c.runShared(ctx, batch, output, pieces, workers, spent)
		}
		all, count := pieceFor(batch), batch.Size()/asideCallSize+1
		defer all.putIn(&wholePieces)
		for i, began := 0, time.Now(); i < count && all.err == nil; i++ {
			all.err = route{c.steps, all, spent}.passPart(ctx, partOf(batch, i, count), began)
		}
		return all.giveTo(ctx, output)
	})
}
