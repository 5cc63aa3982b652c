package solr

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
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
	// maxAlone bounds what is gathered while updates go one to a request, so that a failure or a
	// stop does not undo minutes of work.
	maxAlone = 100
	// patience is how many flushes in a row must meet an exception before updates are blamed for it.
	patience = 10
	// maxBlamed is how many updates in a row may be blamed before the server is.
	maxBlamed = 20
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

	// commands holds members of a JSON object, such as "add":{…}.
	commands []byte
	updates  []update

	// sentAlone counts the requests of the last flush that could hold only one update.
	sentAlone int
	// troubled counts the flushes that met an exception, since one succeeded without any.
	troubled   int
	isTroubled bool
	// blamed counts the updates refused for an exception since Solr last accepted one.
	blamed int
}

// update is a part of the commands, with the index of its event's outcome.
type update struct {
	start, end, outcome int
	shard               solr.Shard
}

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
	c.commands = append(append(append(c.commands, opening...), value...), '}')
	c.updates = append(c.updates, update{start: start, end: len(c.commands), outcome: outcome})
	return nil
}

// isFull leaves room for the event that fills it, so that it seldom takes a second request.
func (c *collection) isFull() bool {
	return len(c.commands) >= requestSize/2 || len(c.updates) >= c.locator.BatchSize || c.sentAlone > 1 && len(c.updates) >= maxAlone
}

// flush sends all updates, and notes in outcomes those that Solr refuses. Those of one key keep
// their order, since they go to one shard.
func (c *collection) flush(ctx context.Context, outcomes []outcome) error {
	if len(c.updates) == 0 {
		return nil
	}
	if err := c.client.Locate(ctx); err != nil {
		return err
	}
	c.sentAlone, c.blamed, c.isTroubled = 0, 0, false
	for i, u := range c.updates {
		name, value, _ := bytes.Cut(c.commands[u.start:u.end], []byte(":"))
		c.updates[i].shard = c.client.ShardOf(value, string(name) == `"delete"`)
	}
	for rest := c.updates; len(rest) > 0; {
		run := slices.IndexFunc(rest, func(u update) bool { return u.shard == solr.AllShards })
		if run < 0 {
			run = len(rest)
		}
		updates := rest[:max(run, 1)]
		rest = rest[len(updates):]
		slices.SortStableFunc(updates, func(a, b update) int { return cmp.Compare(a.shard, b.shard) })
		for len(updates) > 0 {
			count := 1
			if c.client.GoesAlone(updates[0].shard) {
				c.sentAlone++
			} else {
				count = c.fitting(updates)
			}
			if err := c.send(ctx, updates[:count], outcomes); err != nil {
				return err
			}
			updates = updates[count:]
		}
	}
	if !c.isTroubled {
		c.troubled = 0
	}
	return nil
}

// fitting counts the updates, at least one, that go into the next request.
func (c *collection) fitting(updates []update) int {
	size := 0
	for i, u := range updates {
		if size += u.end - u.start; i > 0 && (size > requestSize || i == c.locator.BatchSize || u.shard != updates[0].shard) {
			return i
		}
	}
	return len(updates)
}

// body is a copy, since the transport may go on reading it after the answer.
func (c *collection) body(updates []update) []byte {
	size := len("{")
	for _, u := range updates {
		size += u.end - u.start + len(",")
	}
	body := append(make([]byte, 0, size), '{')
	for _, u := range updates {
		body = append(append(body, c.commands[u.start:u.end]...), ',')
	}
	return append(body[:size-1], '}')
}

// send finds refused updates by halves, since Solr stops at the first and does not say which
// of the others it has taken.
func (c *collection) send(ctx context.Context, updates []update, outcomes []outcome) error {
	err := c.client.Update(ctx, updates[0].shard, c.body(updates), len(updates), c.commit)
	if err == nil {
		c.accepted.Add(int64(len(updates)))
		c.blamed = 0
		return nil
	}
	rejection, isRejected := errors.AsType[*solr.Rejection](err)
	if !isRejected || rejection.InDoubt && !c.mayBlame() {
		return err
	}
	if half := len(updates) / 2; half > 0 {
		if err := c.send(ctx, updates[:half], outcomes); err != nil {
			return err
		}
		return c.send(ctx, updates[half:], outcomes)
	}
	// A proxy, or a mistake in Solr's configuration, gives the same status to every request.
	if err := c.client.Update(ctx, updates[0].shard, []byte("{}"), 0, c.commit); err != nil {
		return fmt.Errorf("an empty update fails too: %w", err)
	}
	if rejection.InDoubt {
		c.blamed++
	}
	refused := &outcomes[updates[0].outcome]
	refused.rejection = cmp.Or(refused.rejection, rejection.Error())
	return nil
}

// mayBlame takes note of an exception in Solr, and reports whether updates may be its cause.
func (c *collection) mayBlame() bool {
	if !c.isTroubled {
		c.isTroubled = true
		c.troubled++
	}
	return c.troubled >= patience && c.blamed < maxBlamed
}
