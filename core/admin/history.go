package admin

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/millrace/millrace/core/status"
)

const (
	historyStep = 2 * time.Second
	historySpan = 5 * time.Minute
)

// history lets a page that has just been opened show what led up to now.
type history struct {
	mu      sync.Mutex
	moments []status.Moment
}

func (h *history) record(ctx context.Context, current func() status.Agent) {
	for steps := time.Tick(historyStep); ; {
		h.add(current())
		select {
		case <-ctx.Done():
			return
		case <-steps:
		}
	}
}

func (h *history) add(now status.Agent) {
	moment := status.Moment{Time: now.Time, Components: map[string]status.Reading{}}
	for _, component := range now.Components {
		reading := status.Reading{Events: component.Events}
		if backlog := component.Backlog; backlog != nil {
			reading.Backlog, reading.Fill = backlog.Events, backlog.Fill
		}
		moment.Components[component.Path] = reading
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.moments = append(h.moments, moment)
	h.moments = slices.Delete(h.moments, 0, max(0, len(h.moments)-int(historySpan/historyStep)-1))
}

func (h *history) read() []status.Moment {
	h.mu.Lock()
	defer h.mu.Unlock()
	return append([]status.Moment{}, h.moments...)
}
