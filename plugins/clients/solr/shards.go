package solr

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/millrace/millrace/plugins/formats/jsonscan"
)

// A SolrCloud node streams updates on to their shard's leader. When that stream fails, as in a
// restart, it sends only one of them again and reports success for all. So each update goes
// straight to its leader, whose answer shows that it was not passed on. Where that cannot be done,
// each goes in a request of its own, which Solr does send again or report as failed.

// Shard says where an update must go. Those from 0 up are the collection's.
type Shard int

const (
	// AnyShard leaves the choice to Solr.
	AnyShard Shard = -1
	// AllShards is for a delete that must be sent alone, between what came before and after it.
	AllShards Shard = -2
)

// maxForwards is how often the same leaders may pass updates on before that is put down to
// Solr's own rules, such as a processor that rewrites keys, and not to a change of leader.
const maxForwards = 3

// memory is how long such forwards count, and how long an obstacle to routing is believed.
const memory = time.Minute

// layout is a collection's shards. It has no leaders where updates are not routed.
type layout struct {
	leaders []leader
	// Either standsAlone or obstacle says why there are none.
	standsAlone bool
	obstacle    error
	// expires is zero for a layout that holds until an answer casts doubt on it.
	expires time.Time

	// byField says that the router reads another field than the key, and byName that the field
	// names the shard.
	byField, byName bool
	finder          jsonscan.Finder
	route, byID     *jsonscan.Field
	scratch         []byte
}

func (l *layout) expire() { l.expires = time.Now() }

type leader struct {
	low, high         int32
	shard, core, node string
}

type collectionState struct {
	Router struct{ Name, Field string }
	Shards map[string]struct {
		Range, State string
		Replicas     map[string]struct {
			Core, Leader string
			Node         string `json:"node_name"`
		}
	}
}

// unroutable is why a collection's updates cannot be sent to their leaders.
type unroutable struct{ error }

// Locate must come before ShardOf and Update, and again after an Update has failed for another
// reason than a Rejection.
func (c *Client) Locate(ctx context.Context) (err error) {
	if c.layout != nil && (c.layout.expires.IsZero() || time.Now().Before(c.layout.expires)) {
		return nil
	}
	c.layout, err = c.readLayout(ctx)
	if why, ok := errors.AsType[unroutable](err); ok {
		c.layout, err = &layout{obstacle: why, expires: time.Now().Add(memory)}, nil
	}
	return err
}

func (c *Client) readLayout(ctx context.Context) (*layout, error) {
	got, err := c.ask(ctx, request{method: http.MethodGet, path: "admin/collections", query: "action=CLUSTERSTATUS&collection=" + url.QueryEscape(c.collection)})
	if refusal, ok := errors.AsType[*statusError](err); ok && refusal.isStandalone() {
		return &layout{standsAlone: true}, nil
	} else if err != nil {
		return nil, c.lasting(err)
	}
	states := slices.Collect(maps.Values(got.Cluster.Collections))
	if len(states) != 1 {
		return nil, unroutable{fmt.Errorf("%s stands for %d collections", c.collection, len(states))}
	}
	state := states[0]
	l := &layout{byField: state.Router.Field != "", byName: state.Router.Name == "implicit"}
	if state.Router.Name != "compositeId" && (!l.byName || !l.byField) {
		return nil, unroutable{fmt.Errorf("the collection's router is %s, and not compositeId or implicit with a router.field", state.Router.Name)}
	}
	if l.leaders, err = state.leaders(); err != nil {
		return nil, err
	}
	field := state.Router.Field
	if !l.byField && len(l.leaders) > 1 {
		schema, err := c.Schema(ctx)
		if refusal, ok := errors.AsType[*statusError](err); ok && refusal.status == http.StatusForbidden {
			return nil, unroutable{err}
		} else if err != nil {
			return nil, err
		}
		field = schema.UniqueKey
	}
	if l.route, err = l.finder.Add(string(jsonscan.AppendQuoted([]byte("doc["), field)) + "]"); err == nil {
		l.byID, err = l.finder.Add("id")
	}
	return l, err
}

// lasting tells a missing permission, or a proxy that shows only one path, from an outage.
func (c *Client) lasting(err error) error {
	statuses := []int{http.StatusUnauthorized, http.StatusForbidden}
	if c.ensemble == nil {
		statuses = append(statuses, http.StatusBadRequest, http.StatusNotFound)
	}
	if refusal, ok := errors.AsType[*statusError](err); ok && slices.Contains(statuses, refusal.status) {
		return unroutable{err}
	}
	return err
}

func (s *collectionState) leaders() (leaders []leader, err error) {
	for _, name := range slices.Sorted(maps.Keys(s.Shards)) {
		shard := s.Shards[name]
		if shard.State != "active" {
			continue
		}
		var low, high uint32
		if _, err := fmt.Sscanf(shard.Range, "%x-%x", &low, &high); err != nil && s.Router.Name == "compositeId" {
			return nil, unroutable{fmt.Errorf("%s has the range %q", name, shard.Range)}
		}
		found := leader{shard: name, low: int32(low), high: int32(high)}
		for _, replica := range shard.Replicas {
			if replica.Leader == "true" {
				found.core, found.node = replica.Core, replica.Node
			}
		}
		if found.core == "" {
			return nil, fmt.Errorf("the collection's %s has no leader", name)
		}
		leaders = append(leaders, found)
	}
	return leaders, nil
}

// ShardOf takes the value of an "add" or a "delete".
func (c *Client) ShardOf(value []byte, isDelete bool) Shard {
	l := c.layout
	if isDelete && !l.standsAlone && bytes.HasPrefix(value, []byte(`{"query"`)) {
		return AllShards
	}
	if len(l.leaders) == 0 || l.finder.Find(value) != nil {
		return AnyShard
	}
	key := l.route.Value
	if isDelete {
		if key = l.byID.Value; key == nil || l.byField {
			return AllShards
		}
	}
	switch {
	case len(l.leaders) == 1:
		return 0
	case key == nil:
		return AnyShard
	case key[0] == '"':
		key = jsonscan.Unquote(key, &l.scratch)
	}
	if l.byName {
		return Shard(slices.IndexFunc(l.leaders, func(found leader) bool { return found.shard == string(key) }))
	}
	hash := routeHash(key)
	return Shard(slices.IndexFunc(l.leaders, func(shard leader) bool { return shard.low <= hash && hash <= shard.high }))
}

// GoesAlone reports whether each of a shard's updates needs a request of its own.
func (c *Client) GoesAlone(shard Shard) bool {
	switch shard {
	case AllShards:
		return true
	case AnyShard:
		// A trial would store documents twice if Solr makes their keys, so it is not repeated.
		return len(c.layout.leaders) > 0 || c.forwardsAny && !c.layout.standsAlone
	}
	return c.forwards >= maxForwards && c.forwardsCount()
}

func (c *Client) forwardsCount() bool {
	return time.Since(c.forwarded) < memory && slices.Equal(c.forwarders, c.layout.leaders)
}

// noteForwarding takes an answer that accepts count updates, of which some were passed on.
// Only that of a single update can be believed.
func (c *Client) noteForwarding(shard Shard, count int) error {
	var why error
	if shard == AnyShard {
		c.forwardsAny = true
		why = cmp.Or(c.layout.obstacle, errors.New("documents lack the field that decides their shard"))
	} else {
		if !c.forwardsCount() {
			c.forwarders, c.forwards = c.layout.leaders, 0
		}
		c.forwarded = time.Now()
		c.forwards++
		c.layout.expire()
		why = fmt.Errorf("%s does not take all of its shard's updates itself", c.layout.leaders[shard].core)
	}
	if c.GoesAlone(shard) && !c.hasWarned {
		c.options.Log.Warn("updates go one to a request, which is slow, since SolrCloud can lose those that it passes on together", "reason", why)
		c.hasWarned = true
	}
	if count == 1 {
		return nil
	}
	return fmt.Errorf("updates that Solr may have passed on to another node are sent again: %w", why)
}
