package solr

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/plugins/clients/solr"
)

const (
	// requestSize bounds a request, unless one update is larger.
	requestSize = 8 << 20
	// maxQueued bounds what one event, such as an archive, can make the sink hold.
	maxQueued = 512 << 20
	// schemaLifetime is how long a field that is added to the schema may still be removed as unknown.
	schemaLifetime = time.Minute
)

// collection is the updates that wait for one Solr collection.
type collection struct {
	locator  solr.Locator
	client   *solr.Client
	commit   solr.Commit
	accepted *atomic.Int64

	needsSchema bool
	schema      *solr.Schema
	schemaRead  time.Time

	// commands holds the members of a JSON object, each followed by a comma.
	commands []byte
	updates  []update
}

// update is a part of the commands, with the index of its event's outcome.
type update struct{ start, end, outcome int }

func (c *collection) refreshSchema(ctx context.Context) (err error) {
	if !c.needsSchema || c.schema != nil && time.Since(c.schemaRead) < schemaLifetime {
		return nil
	}
	c.schema, err = c.client.Schema(ctx)
	c.schemaRead = time.Now()
	return err
}

func (c *collection) reset() {
	if cap(c.commands) > 2*requestSize {
		c.commands, c.updates = nil, nil
	}
	c.commands, c.updates = c.commands[:0], c.updates[:0]
}

func (c *collection) queue(outcome int, opening string, value []byte) error {
	start := len(c.commands)
	if start+len(value) > maxQueued {
		return fmt.Errorf("the event's documents are over the limit of %d MiB; let the source cut smaller events", maxQueued>>20)
	}
	c.commands = append(append(append(c.commands, opening...), value...), "},"...)
	c.updates = append(c.updates, update{start, len(c.commands), outcome})
	return nil
}

// isFull leaves room for the event that fills it, so that it seldom takes a second request.
func (c *collection) isFull() bool {
	return len(c.commands) >= requestSize/2 || len(c.updates) >= c.locator.BatchSize
}

// flush sends all updates in order, and notes in outcomes those that Solr refuses.
func (c *collection) flush(ctx context.Context, outcomes []outcome) error {
	for rest := c.updates; len(rest) > 0; {
		fitting := sort.Search(min(len(rest), c.locator.BatchSize), func(i int) bool { return rest[i].end-rest[0].start > requestSize })
		count := max(fitting, 1)
		if err := c.send(ctx, rest[:count], outcomes); err != nil {
			return err
		}
		rest = rest[count:]
	}
	return nil
}

// send finds refused updates by halves, since Solr stops at the first and does not say which
// of the others it has taken.
func (c *collection) send(ctx context.Context, updates []update, outcomes []outcome) error {
	// A copy, since the transport may go on reading a body after the answer.
	members := c.commands[updates[0].start : updates[len(updates)-1].end-len(",")]
	err := c.client.Update(ctx, slices.Concat([]byte("{"), members, []byte("}")), c.commit)
	if err == nil {
		c.accepted.Add(int64(len(updates)))
		return nil
	}
	rejection, isRejected := errors.AsType[*solr.Rejection](err)
	if !isRejected {
		return err
	}
	if half := len(updates) / 2; half > 0 {
		if err := c.send(ctx, updates[:half], outcomes); err != nil {
			return err
		}
		return c.send(ctx, updates[half:], outcomes)
	}
	// A proxy, or a mistake in Solr's configuration, gives the same status to every request.
	if err := c.client.Update(ctx, []byte("{}"), c.commit); err != nil {
		return fmt.Errorf("an empty update fails too: %w", err)
	}
	refused := &outcomes[updates[0].outcome]
	refused.rejection = cmp.Or(refused.rejection, rejection.Error())
	return nil
}
