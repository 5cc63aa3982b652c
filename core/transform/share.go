package transform

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/core/event"
)

const (
	// pieceTime is about how long a piece should take: far longer than waking a processor, and
	// short enough that the last one keeps no one waiting for long.
	pieceTime = 150 * time.Microsecond
	// maxWorkers bounds the instances, and so the memory, that one file or connection brings about.
	maxWorkers      = 4
	piecesPerWorker = 4
)

// sharer lets idle processors take pieces of a batch, so that one busy file is not held to the
// pace of one instance. What comes out is put back in order.
type sharer struct {
	// running counts the batches in the chain, each of which has a processor already.
	running atomic.Int32
	// eventTime is what an event of the last batch took.
	eventTime atomic.Int64
}

func (c *Chain) expectedTime(batch *event.Batch) time.Duration {
	return time.Duration(c.eventTime.Load()) * time.Duration(batch.Len())
}

func (c *Chain) idleWorkers(batch *event.Batch, others int) int {
	// All that comes out is held until the end, so the input is kept to what one call may get.
	if len(c.steps) == 0 || batch.Size() > maxCallSize {
		return 1
	}
	workers := maxWorkers
	for _, step := range c.steps {
		if step.pool.nestsState {
			return 1
		}
		workers = min(workers, cap(step.pool.turns)-others)
	}
	return max(1, workers)
}

// plan says into how many pieces a batch is cut, and how many goroutines work on them.
func (c *Chain) plan(batch *event.Batch, others int) (pieces, workers int) {
	workers = c.idleWorkers(batch, others)
	pieces = max(1, min(int(c.expectedTime(batch)/pieceTime), workers*piecesPerWorker, batch.Len()))
	return pieces, min(workers, pieces)
}

// runShared gives out nothing unless every piece has been through the chain.
func (c *Chain) runShared(ctx context.Context, batch *event.Batch, output Output, count, workers int, spent *atomic.Int64) error {
	pieces, began := make([]*piece, count), time.Now()
	var next atomic.Int32
	var unfinished sync.WaitGroup
	unfinished.Add(count)
	// A goroutine that comes too late finds no piece, and is not waited for.
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			pieces[i] = smallPieces.Get()
			pieces[i].err = route{c.steps, pieces[i], spent}.passPart(ctx, partOf(batch, i, count), began)
			unfinished.Done()
		}
	}
	for range workers - 1 {
		go work()
	}
	work()
	unfinished.Wait()

	all := pieceFor(batch)
	defer all.putIn(&wholePieces)
	for _, p := range pieces {
		all.passed.AppendRange(&p.passed, 0, p.passed.Len())
		all.failures, all.err = append(all.failures, p.failures...), cmp.Or(all.err, p.err)
		p.putIn(&smallPieces)
	}
	return all.giveTo(ctx, output)
}

// passPart gives the parts of a batch, together, only as much time at a stop as the whole would get.
func (r route) passPart(ctx context.Context, part span, began time.Time) error {
	if err := ctx.Err(); err != nil {
		var patience time.Duration
		for _, step := range r.steps {
			patience += step.limits.Timeout
		}
		if time.Since(began) > patience {
			return err
		}
	}
	return r.pass(ctx, part)
}

func partOf(batch *event.Batch, i, count int) span {
	return span{batch, i * batch.Len() / count, (i + 1) * batch.Len() / count}
}
