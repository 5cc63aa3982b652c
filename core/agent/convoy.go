package agent

import (
	"context"
	"slices"
	"sync"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/spare"
	"github.com/millrace/millrace/core/transform"
)

// convoy is the batches of a source that are being transformed while it reads on. They run
// side by side, and leave in the order in which they came.
type convoy struct {
	mu sync.Mutex
	// members are the latest batches, oldest first.
	members []*member
}

// member is one batch of a convoy.
type member struct {
	left chan struct{}
	// err is set when it leaves. Those behind it then fail too, so that the channels get no gap.
	err error
}

// wait returns when the batch has left. Nil stands for one that has.
func (m *member) wait() error {
	if m == nil {
		return nil
	}
	<-m.left
	return m.err
}

func (m *member) hasArrived() bool {
	select {
	case <-m.left:
		return m.err == nil
	default:
		return false
	}
}

// awaitRoom waits until fewer than limit batches are under way.
func (c *convoy) awaitRoom(limit int) error {
	c.mu.Lock()
	var last *member
	if len(c.members) >= limit {
		last = c.members[len(c.members)-limit]
	}
	c.mu.Unlock()
	return last.wait()
}

// finish waits until all have left.
func (c *convoy) finish() error { return c.awaitRoom(1) }

// join starts send, with the batch that it must wait for, or nil if all have left.
func (c *convoy) join(send func(ahead *member) error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var ahead *member
	if c.members = slices.DeleteFunc(c.members, (*member).hasArrived); len(c.members) > 0 {
		ahead = c.members[len(c.members)-1]
	}
	m := &member{left: make(chan struct{})}
	c.members = append(c.members, m)
	go func() {
		defer close(m.left)
		m.err = send(ahead)
	}()
}

// copies is apart from the pool of batches, which would keep several times as many.
var copies spare.List[event.Batch]

func copyOf(batch *event.Batch) *event.Batch {
	own := copies.Get()
	own.Reset()
	own.AppendRange(batch, 0, batch.Len())
	return own
}

// behind is an Output that waits for the batch ahead.
type behind struct {
	transform.Output
	ahead *member
}

func (b behind) Pass(ctx context.Context, batch *event.Batch) error {
	if err := b.ahead.wait(); err != nil {
		return err
	}
	return b.Output.Pass(ctx, batch)
}

func (b behind) Reject(ctx context.Context, failures []transform.Failure) error {
	if err := b.ahead.wait(); err != nil {
		return err
	}
	return b.Output.Reject(ctx, failures)
}
