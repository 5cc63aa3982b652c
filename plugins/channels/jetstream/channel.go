package jetstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/nats"
	"github.com/millrace/millrace/plugins/clients/nats/stream"
)

const (
	// maxStaged is the number of bytes on their way to the server at which Put waits.
	maxStaged = 3 * stream.MessageSize
	// leaseSize is about what is worth one sync at a destination.
	leaseSize = 4 << 20
)

var errClosed = errors.New("the channel is closed")

type channel struct {
	config *config
	setup  *component.Setup
	// embedded is nil for a channel on a cluster.
	embedded *nats.Embedded
	stream   *stream.Stream
	receiver *stream.Receiver
	*component.Sounder

	running   context.Context
	stop      context.CancelFunc
	published chan struct{}

	mu sync.Mutex
	// loads wait for the server, oldest first, with staged bytes in all.
	loads  []*load
	staged int
	// changed is closed and replaced when loads changes.
	changed chan struct{}
}

// load is the batches that arrived while the one before was under way, so that one message
// and one sync serve them all.
type load struct {
	events   *event.Batch
	receipts []*component.Receipt
	// underWay closes it to further batches.
	underWay bool
	stored   chan struct{}
}

// IsSecluded implements component.Secluded.
func (c *channel) IsSecluded() bool { return c.embedded != nil && c.config.Listen == "" }

// Open does not wait for a cluster. Sources and sinks do.
func (c *channel) Open() error {
	if c.embedded != nil {
		if err := disk.MakeFolders(c.setup.Disk, c.setup.StateDir, 0o700); err != nil {
			return err
		}
		if err := c.embedded.Start(); err != nil {
			return err
		}
	}
	c.running, c.stop = context.WithCancel(context.Background())
	c.published = make(chan struct{})
	c.receiver = c.stream.Receiver(c.config.Reading, leaseSize)
	go c.keepPublishing()
	go c.Run(c.running, c.stream.Backlog)
	return nil
}

// Put waits for the server's word only if there is no receipt to carry it later.
func (c *channel) Put(ctx context.Context, batch *event.Batch, receipt *component.Receipt) error {
	if batch.Len() == 0 {
		return nil
	}
	if refusals := tooLarge(batch); refusals != nil {
		return c.putWithout(ctx, batch, refusals, receipt)
	}
	var l *load
	err := c.await(ctx, func() bool {
		l = c.stage(batch, receipt)
		return l != nil
	})
	if err != nil || receipt != nil {
		return err
	}
	select {
	case <-l.stored:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-c.running.Done():
		return errClosed
	}
}

func tooLarge(batch *event.Batch) (refusals []component.Refusal) {
	for i := range batch.Len() {
		if err := stream.CheckSize(batch.At(i)); err != nil {
			refusals = append(refusals, component.Refusal{Index: i, Reason: err.Error()})
		}
	}
	return refusals
}

// putWithout makes dead letters of the refused events, since their source would offer them for ever.
func (c *channel) putWithout(ctx context.Context, batch *event.Batch, refusals []component.Refusal, receipt *component.Receipt) error {
	if err := c.setup.Reject(ctx, batch, refusals); err != nil {
		return err
	}
	rest, from := event.NewBatch(), 0
	defer rest.Release()
	for _, refusal := range refusals {
		rest.AppendRange(batch, from, refusal.Index)
		from = refusal.Index + 1
	}
	rest.AppendRange(batch, from, batch.Len())
	return c.Put(ctx, rest, receipt)
}

func (c *channel) Offer(batch *event.Batch) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return batch.Len() == 0 || tooLarge(batch) == nil && c.stage(batch, nil) != nil
}

// stage returns nil if there is no room. The caller holds the lock.
func (c *channel) stage(batch *event.Batch, receipt *component.Receipt) *load {
	if c.staged >= maxStaged {
		return nil
	}
	if n := len(c.loads); n == 0 || c.loads[n-1].underWay || c.loads[n-1].events.Size()+batch.Size() > stream.MessageSize {
		c.loads = append(c.loads, &load{events: event.NewBatch(), stored: make(chan struct{})})
		c.announce()
	}
	l := c.loads[len(c.loads)-1]
	l.events.AppendRange(batch, 0, batch.Len())
	if c.staged += batch.Size(); receipt != nil {
		receipt.Hold()
		l.receipts = append(l.receipts, receipt)
	}
	return l
}

func (c *channel) announce() {
	close(c.changed)
	c.changed = make(chan struct{})
}

// await tries a condition under the lock, at once and after each change.
func (c *channel) await(ctx context.Context, condition func() bool) error {
	for {
		c.mu.Lock()
		holds, changed := condition(), c.changed
		c.mu.Unlock()
		if holds {
			return nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-c.running.Done():
			return errClosed
		}
	}
}

func (c *channel) keepPublishing() {
	defer close(c.published)
	ctx, health, publisher := c.running, c.setup.Health, c.stream.Publisher(c.config.Writing)
	err := health.Retry(ctx, "reaching the stream", func() error { return c.stream.Prepare(ctx) })
	for err == nil {
		var l *load
		err = c.await(ctx, func() bool {
			if len(c.loads) > 0 {
				l, c.loads[0].underWay = c.loads[0], true
			}
			return l != nil
		})
		if err != nil {
			return
		}
		next := 0
		err = health.Retry(ctx, "publishing", func() (err error) {
			next, err = publisher.Publish(ctx, l.events, next, l.events.Len())
			return err
		})
		if err == nil {
			c.finish(l)
		}
	}
}

func (c *channel) finish(l *load) {
	for _, receipt := range l.receipts {
		receipt.Release()
	}
	close(l.stored)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.loads, c.staged = slices.Delete(c.loads, 0, 1), c.staged-l.events.Size()
	l.events.Release()
	c.announce()
}

func (c *channel) Take(ctx context.Context) (component.Lease, error) {
	lease, err := c.receiver.Take(ctx)
	if err != nil {
		return nil, err
	}
	return lease, nil
}

// Drain waits only for what is not in the stream yet.
func (c *channel) Drain(ctx context.Context) {
	_ = c.await(ctx, func() bool { return len(c.loads) == 0 })
}

func (c *channel) Reconfigure(component.Channel) (func(), error) {
	return nil, errors.New("a jetstream channel keeps its settings while it runs")
}

func (c *channel) Close() error {
	c.stop()
	<-c.published
	c.receiver.Close()
	c.stream.Close()
	if c.embedded != nil {
		c.embedded.Stop()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	waiting, perished := 0, false
	for _, l := range c.loads {
		waiting, perished = waiting+l.events.Len(), perished || slices.ContainsFunc(l.receipts, (*component.Receipt).Perished)
	}
	if perished {
		return fmt.Errorf("%d events did not reach the stream, and their source cannot read them all again; a file channel with a jetstream sink would have kept them", waiting)
	}
	if waiting > 0 {
		c.setup.Log.Warn("events did not reach the stream, and count as not taken in", "events", waiting)
	}
	return nil
}
