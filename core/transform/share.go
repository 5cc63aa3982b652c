package transform

import (
	"cmp"
	"context"
	"slices"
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

// plan says into how many pieces a batch is cut, and how many goroutines work on them.
func (c *Chain) plan(batch *event.Batch, running int) (pieces, workers int) {
	workers = maxWorkers
	for _, step := range c.steps {
		workers = min(workers, cap(step.pool.turns)-running+1)
	}
	// All that comes out is held until the end, so the input is kept to what one call may get.
	if workers < 2 || batch.Size() > maxCallSize {
		return 1, 1
	}
	expected := time.Duration(c.eventTime.Load()) * time.Duration(batch.Len())
	pieces = max(1, min(int(expected/pieceTime), workers*piecesPerWorker, batch.Len()))
	return pieces, min(workers, pieces)
}

// piece is an Output that keeps what it is given.
type piece struct {
	passed   *event.Batch
	failures []Failure
	err      error
}

func (p *piece) Pass(_ context.Context, batch *event.Batch) error {
	p.passed.AppendRange(batch, 0, batch.Len())
	return nil
}

func (p *piece) Reject(_ context.Context, failures []Failure) error {
	for _, failure := range failures {
		failure.Event = slices.Clone(failure.Event)
		p.failures = append(p.failures, failure)
	}
	return nil
}

// runShared gives out nothing unless every piece has been through the chain.
func (c *Chain) runShared(ctx context.Context, batch *event.Batch, output Output, count, workers int, spent *atomic.Int64) error {
	pieces := make([]piece, count)
	var next atomic.Int32
	var unfinished sync.WaitGroup
	unfinished.Add(count)
	// A goroutine that comes too late finds no piece, and is not waited for.
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			p := &pieces[i]
			p.passed = event.NewBatch()
			p.err = route{c.steps, p, spent}.pass(ctx, span{batch, i * batch.Len() / count, (i + 1) * batch.Len() / count})
			unfinished.Done()
		}
	}
	for range workers - 1 {
		go work()
	}
	work()
	unfinished.Wait()

	all := &pieces[0]
	defer all.passed.Release()
	for _, p := range pieces[1:] {
		all.passed.AppendRange(p.passed, 0, p.passed.Len())
		all.failures, all.err = append(all.failures, p.failures...), cmp.Or(all.err, p.err)
		p.passed.Release()
	}
	if all.err == nil && len(all.failures) > 0 {
		all.err = output.Reject(ctx, all.failures)
	}
	if all.err != nil || all.passed.Len() == 0 {
		return all.err
	}
	return output.Pass(ctx, all.passed)
}
