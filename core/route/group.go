package route

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/core/component"
)

const firstRest = 2 * time.Second

// Group decides which of several sinks takes the next batch from their channel. Each sink
// calls it from a goroutine of its own. A failover group has one batch under way at a time,
// which keeps events in order; a balanced one has one for each sink.
type Group struct {
	// Signature is the same for groups that work alike.
	Signature string
	policy

	mu      sync.Mutex
	members []member
	// next is where a balanced group's search begins.
	next int
	// changed is closed and replaced when the turn may have moved.
	changed chan struct{}
}

type member struct {
	taking, delivering bool
	// hasFailed lasts until any sink of a failover group has delivered.
	hasFailed  bool
	rest       time.Duration
	restsUntil time.Time
}

func newGroup(signature string, p policy) *Group {
	return &Group{Signature: signature, policy: p, members: make([]member, len(p.sinks)), changed: make(chan struct{})}
}

// Take waits for the sink's turn, and then for events. After a lease the sink must call Report.
func (g *Group) Take(ctx context.Context, sink string, channel component.Channel) (component.Lease, error) {
	index := slices.Index(g.sinks, sink)
	for ctx.Err() == nil {
		granted, changed, review := g.claim(index)
		// When another sink's rest ends, the turn may be that one's.
		turn, cancel := context.WithDeadline(ctx, review)
		if !granted {
			select {
			case <-changed:
			case <-turn.Done():
			}
			cancel()
			continue
		}
		lease, err := channel.Take(turn)
		expired := turn.Err() != nil
		cancel()
		g.update(func() {
			if g.members[index].taking, g.members[index].delivering = false, err == nil; err == nil {
				g.advance(index)
			}
		})
		if err == nil || !expired {
			return lease, err
		}
	}
	return nil, ctx.Err()
}

// claim also returns what tells when to ask again.
func (g *Group) claim(index int) (granted bool, changed <-chan struct{}, review time.Time) {
	g.mu.Lock()
	defer g.mu.Unlock()
	now, chosen, free := time.Now(), -1, true
	review = now.Add(time.Hour)
	for step := range g.members {
		i := (g.next + step) % len(g.members)
		switch m := g.members[i]; {
		case m.taking, m.delivering && !g.balanced:
			free = false
		case m.restsUntil.After(now):
			if m.restsUntil.Before(review) {
				review = m.restsUntil
			}
		case m.delivering:
		// A failure can take longer than a rest. Two such sinks must not keep the turn from a third.
		case chosen < 0, g.members[chosen].hasFailed && (!m.hasFailed || m.restsUntil.Before(g.members[chosen].restsUntil)):
			chosen = i
		}
	}
	granted = free && chosen == index
	g.members[index].taking = granted
	return granted, g.changed, review
}

func (g *Group) advance(last int) {
	switch {
	case g.random:
		g.next = rand.IntN(len(g.members))
	case g.balanced:
		g.next = last + 1
	}
}

// Report ends a sink's delivery. One that failed is passed over for a while.
func (g *Group) Report(sink string, failed bool) {
	g.update(func() {
		m := &g.members[slices.Index(g.sinks, sink)]
		if failed {
			rest := min(max(2*m.rest, firstRest), g.longestRest)
			*m = member{hasFailed: !g.balanced, rest: rest, restsUntil: time.Now().Add(rest)}
			return
		}
		*m = member{}
		// Rests count from when a sink has been found that works, or it would get only one batch.
		for i := range g.members {
			if other := &g.members[i]; other.hasFailed {
				other.hasFailed, other.restsUntil = false, time.Now().Add(other.rest)
			}
		}
	})
}

// StandsByFor names the sink of a failover group that gets the events before this one, if
// there is one that works.
func (g *Group) StandsByFor(sink string) (active string, standsBy bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	index := slices.Index(g.sinks, sink)
	working := slices.IndexFunc(g.members[:index], func(m member) bool { return m.rest == 0 })
	if g.balanced || working < 0 {
		return "", false
	}
	return g.sinks[working], true
}

func (g *Group) update(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
	close(g.changed)
	g.changed = make(chan struct{})
}
