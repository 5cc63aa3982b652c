package component

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/core/status"
)

// Holding is what a channel on this machine holds, and its limits, which are math.MaxInt64
// where there is none.
type Holding struct {
	Events, MaxEvents int64
	Bytes, MaxBytes   int64
	// Oldest is the first event's time, or 0 if there is no telling.
	Oldest int64
}

// Backlog is Gauged's answer.
func (h Holding) Backlog() (backlog status.Backlog) {
	if h.MaxEvents < math.MaxInt64 {
		backlog.Capacity = h.MaxEvents
	}
	if h.Events == 0 {
		return backlog
	}
	backlog.Events, backlog.Bytes = h.Events, h.Bytes
	backlog.Fill = max(Fill(h.Events, h.MaxEvents), Fill(h.Bytes, h.MaxBytes))
	if h.Oldest != 0 {
		backlog.Oldest = time.UnixMilli(h.Oldest)
	}
	return backlog
}

// Fill is the share of a limit that is used. It stops at 1, which a whole batch may pass.
func Fill(used, limit int64) float64 {
	if limit <= 0 || limit == math.MaxInt64 {
		return 0
	}
	return min(1, float64(used)/float64(limit))
}

const (
	// A server is asked this seldom while nobody looks, and at most this often while someone does.
	slowSounding, fastSounding = 5 * time.Second, 500 * time.Millisecond
	// staleSounding is the age at which an answer no longer counts.
	staleSounding = 3 * slowSounding
)

// Sounder is Gauged for a channel whose events are on a server. It keeps the server's last answer.
type Sounder struct {
	latest atomic.Pointer[sounding]
	wanted chan struct{}
}

type sounding struct {
	backlog status.Backlog
	time    time.Time
}

// NewSounder returns one that cannot tell until it runs.
func NewSounder() *Sounder { return &Sounder{wanted: make(chan struct{}, 1)} }

// Backlog implements Gauged, and has the next call find a fresh answer.
func (s *Sounder) Backlog() status.Backlog {
	select {
	case s.wanted <- struct{}{}:
	default:
	}
	if last := s.latest.Load(); last != nil && time.Since(last.time) < staleSounding {
		return last.backlog
	}
	return status.Backlog{Events: -1, Bytes: -1}
}

// Run asks until ctx ends. Why ask cannot tell is for the channel's own work to report.
func (s *Sounder) Run(ctx context.Context, ask func(context.Context) (backlog status.Backlog, known bool)) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(fastSounding):
		}
		select {
		case <-ctx.Done():
			return
		case <-s.wanted:
		case <-time.After(slowSounding - fastSounding):
		}
		if backlog, known := ask(ctx); known {
			s.latest.Store(&sounding{backlog, time.Now()})
		} else {
			s.latest.Store(nil)
		}
	}
}
