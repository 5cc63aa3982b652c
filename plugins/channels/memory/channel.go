package memory

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
)

var errNotOpen = errors.New("the memory channel is not open")

type channel struct {
	maxEvents, maxBytes int64
	// available wakes one taker, which wakes the next if it leaves something.
	available chan struct{}
	closed    chan struct{}

	mu                sync.Mutex
	isOpen, wasOpened bool
	// chunks holds all events, oldest first. A lent chunk keeps its place, so what is
	// returned is in order again, however many sinks there are.
	chunks        []*chunk
	events, bytes int64
	// putters wait in order of arrival, and only while the channel is full.
	putters []*putter
	// emptied is there while someone waits in Drain.
	emptied chan struct{}
	// fruitless counts the leases in a row of which nothing was committed.
	fruitless int
	// takenAt is when a chunk was last lent, and takenSize is that chunk's.
	takenAt   time.Time
	takenSize int
	// Sources that are ahead wait for taken, and takers that let a chunk grow for gathered.
	taken, gathered signal
	// lag rises each time that a sink comes back to find a source held, and falls when it does not.
	lag     int
	backlog backlog
	gauge   gauge
}

// putter is a Put that waits. Whoever makes room copies its batch in, so that nobody
// can slip in between.
type putter struct {
	batch   *event.Batch
	receipt *component.Receipt
	done    chan error
}

func (c *channel) Open() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.wasOpened {
		return errors.New("a memory channel can be opened only once")
	}
	if err := c.backlog.resume(func(batch *event.Batch) { c.add(batch, origin{resumed: true}) }); err != nil {
		c.chunks, c.events, c.bytes = nil, 0, 0
		return err
	}
	c.isOpen, c.wasOpened = true, true
	c.updateGauge()
	return nil
}

func (c *channel) Put(ctx context.Context, batch *event.Batch, receipt *component.Receipt) error {
	if receipt != nil {
		c.pace(ctx, batch.Size())
	}
	p, err := c.putOrQueue(ctx, batch, receipt)
	if p == nil {
		return err
	}
	select {
	case err := <-p.done:
		return err
	case <-ctx.Done():
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	place := slices.Index(c.putters, p)
	if place < 0 {
		return <-p.done
	}
	c.putters = slices.Delete(c.putters, place, place+1)
	c.add(batch, origin{receipt: receipt})
	return nil
}

// putOrQueue takes a batch at a stop even if the channel is full. Another channel may
// have it already, and Close decides what is saved.
func (c *channel) putOrQueue(ctx context.Context, batch *event.Batch, receipt *component.Receipt) (*putter, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case !c.isOpen:
		return nil, errNotOpen
	case !c.isFull() || batch.Len() == 0 || ctx.Err() != nil:
		c.add(batch, origin{receipt: receipt})
		return nil, nil
	}
	p := &putter{batch: batch, receipt: receipt, done: make(chan error, 1)}
	c.putters = append(c.putters, p)
	return p, nil
}

func (c *channel) Offer(batch *event.Batch) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isOpen || c.isFull() {
		return false
	}
	c.add(batch, origin{})
	return true
}

func (c *channel) isFull() bool { return c.events >= c.maxEvents || c.bytes >= c.maxBytes }

// add copies a batch to the end, filling up the last chunk first.
func (c *channel) add(batch *event.Batch, o origin) {
	for from := 0; from < batch.Len(); {
		var k *chunk
		count := 0
		if last := len(c.chunks) - 1; last >= 0 && !c.chunks[last].lent {
			k = c.chunks[last]
			count = fitting(batch, from, batch.Len(), chunkSize-k.batch.Size())
		}
		if count == 0 {
			isBacklog := k != nil
			if k = newChunk(c); isBacklog {
				k.batch.Grow(0, chunkSize)
			}
			c.chunks = append(c.chunks, k)
			count = max(1, fitting(batch, from, batch.Len(), chunkSize))
		}
		k.add(batch, from, from+count, o)
		from += count
	}
	c.events += int64(batch.Len())
	c.bytes += int64(batch.Size())
	c.updateGauge()
	c.endGathering()
	c.wakeTaker()
}

func (c *channel) Take(ctx context.Context) (component.Lease, error) {
	c.gather(ctx)
	for ctx.Err() == nil {
		if k := c.lend(); k != nil {
			return k, nil
		}
		select {
		case <-c.available:
		case <-ctx.Done():
		case <-c.closed:
			return nil, errNotOpen
		}
	}
	// This call may have used up a wake-up that another taker needs.
	c.mu.Lock()
	defer c.mu.Unlock()
	c.wakeTaker()
	return nil, ctx.Err()
}

func (c *channel) lend() *chunk {
	c.mu.Lock()
	defer c.mu.Unlock()
	k := c.oldestWaiting()
	if k != nil {
		k.lent, c.takenAt, c.takenSize = true, time.Now(), k.batch.Size()
		c.taken.give()
		c.wakeTaker()
	}
	return k
}

func (c *channel) oldestWaiting() *chunk {
	for _, k := range c.chunks {
		if !k.lent {
			return k
		}
	}
	return nil
}

func (c *channel) wakeTaker() {
	if c.oldestWaiting() != nil {
		select {
		case c.available <- struct{}{}:
		default:
		}
	}
}

func (c *channel) takeBack(k *chunk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	k.lent = false
	c.fruitless++
	c.wakeTaker()
}

// replace puts rest, which may be nil, in the place of a lent chunk, and hands out the
// room that this makes.
func (c *channel) replace(k, rest *chunk) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isOpen {
		return // The sink has outlived Close, which counted its events as undelivered.
	}
	place := slices.Index(c.chunks, k)
	events, bytes, resumed := k.batch.Len(), k.batch.Size(), k.resumedEvents()
	if rest == nil {
		c.chunks = slices.Delete(c.chunks, place, place+1)
	} else {
		c.chunks[place] = rest
		events, bytes, resumed = events-rest.batch.Len(), bytes-rest.batch.Size(), resumed-rest.resumedEvents()
		c.wakeTaker()
	}
	c.fruitless = 0
	c.events -= int64(events)
	c.bytes -= int64(bytes)
	c.updateGauge()
	c.backlog.committed(resumed)
	c.servePutters()
	if c.events == 0 && c.emptied != nil {
		close(c.emptied)
		c.emptied = nil
	}
}

func (c *channel) servePutters() {
	served := 0
	for ; served < len(c.putters) && !c.isFull(); served++ {
		p := c.putters[served]
		c.add(p.batch, origin{receipt: p.receipt})
		p.done <- nil
	}
	c.putters = slices.Delete(c.putters, 0, served)
}

func (c *channel) Reconfigure(next component.Channel) (func(), error) {
	bounds, sameType := next.(*channel)
	if !sameType {
		return nil, errors.New("a channel's type cannot change while the agent runs")
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.maxEvents, c.maxBytes = bounds.maxEvents, bounds.maxBytes
		c.updateGauge()
		c.servePutters()
	}, nil
}

func (c *channel) Drain(ctx context.Context) {
	c.mu.Lock()
	if c.events == 0 {
		c.mu.Unlock()
		return
	}
	if c.emptied == nil {
		c.emptied = make(chan struct{})
	}
	emptied := c.emptied
	c.mu.Unlock()
	select {
	case <-emptied:
	case <-ctx.Done():
	case <-c.closed:
	}
}

func (c *channel) Close() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.isOpen {
		return nil
	}
	c.isOpen = false
	close(c.closed)
	for _, p := range c.putters {
		p.done <- errNotOpen
	}
	undelivered := c.chunks
	c.chunks, c.putters, c.events, c.bytes = nil, nil, 0, 0
	// The stop itself may have cut one lease short. More mean a destination that is down,
	// and the source's own copy is then the one to rely on.
	if c.fruitless <= 1 {
		adoptBegun(undelivered)
	}
	adoptPerished(undelivered)
	return c.backlog.close(undelivered)
}
