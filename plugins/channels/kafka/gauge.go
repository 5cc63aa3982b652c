package kafka

import (
	"context"
	"time"

	"github.com/millrace/millrace/core/status"
)

// sound gives the lag of the partitions that this agent's sinks read. An agent that only
// puts is in no group, and so cannot tell.
func (t *taker) sound(ctx context.Context) (backlog status.Backlog, known bool) {
	t.lock.Lock()
	member := t.member
	for _, first := range t.unfinished {
		if taken := time.UnixMilli(first); backlog.Oldest.IsZero() || taken.Before(backlog.Oldest) {
			backlog.Oldest = taken
		}
	}
	t.lock.Unlock()
	if member == nil {
		return backlog, false
	}
	backlog.Bytes = -1
	backlog.Events, known = member.Lag(ctx)
	return backlog, known
}

// note keeps the time of a lease's first event until the lease is committed.
func (t *taker) note(l *lease) *lease {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.unfinished[l] = l.batch.At(0).Time()
	return l
}

func (t *taker) forget(l *lease) {
	t.lock.Lock()
	defer t.lock.Unlock()
	delete(t.unfinished, l)
}
