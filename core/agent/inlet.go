package agent

import (
	"context"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
)

// inlet is a channel that counts what it takes.
type inlet struct {
	component.Channel
	counters *component.Counters
}

func inletOf(channel *part[component.Channel]) inlet {
	return inlet{channel.component, channel.setup.Counters}
}

// open counts what an earlier run left. What a shared channel holds may be other agents' to deliver.
func (i inlet) open(shared bool) error {
	err := i.Open()
	if gauge, ok := i.Channel.(component.Gauged); ok && err == nil && !shared {
		events := i.counters.Events()
		// A channel that a reload removed and brought back resumes events that are counted already.
		i.counters.Added.Add(max(0, gauge.Backlog().Events-(events.In+events.Added-events.Out)))
	}
	return err
}

func (i inlet) Put(ctx context.Context, batch *event.Batch, receipt *component.Receipt) error {
	err := i.Channel.Put(ctx, batch, receipt)
	if err == nil {
		i.counters.In.Pass(batch)
	}
	return err
}

func (i inlet) Offer(batch *event.Batch) bool {
	taken := i.Channel.Offer(batch)
	if taken {
		i.counters.In.Pass(batch)
	}
	return taken
}
