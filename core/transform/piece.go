package transform

import (
	"context"
	"slices"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/spare"
)

// piece is an Output that keeps what it is given.
type piece struct {
	passed   event.Batch
	failures []Failure
	err      error
}

// In one list, or in the pool of batches, each buffer would become as large as the largest.
var smallPieces, wholePieces spare.List[piece]

// pieceFor returns one with room for all that a batch is likely to give. Most chains add headers.
func pieceFor(batch *event.Batch) *piece {
	p := wholePieces.Get()
	p.passed.Grow(batch.Len(), batch.Size()*5/4)
	return p
}

func (p *piece) putIn(list *spare.List[piece]) {
	if p.passed.IsWorthKeeping() {
		p.passed.Reset()
		p.failures, p.err = nil, nil
		list.Put(p)
	}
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

func (p *piece) giveTo(ctx context.Context, output Output) error {
	if p.err == nil && len(p.failures) > 0 {
		p.err = output.Reject(ctx, p.failures)
	}
	if p.err != nil || p.passed.Len() == 0 {
		return p.err
	}
	return output.Pass(ctx, &p.passed)
}
