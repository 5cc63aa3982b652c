package agent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/transform"
)

// Outcome is what a trial made of an event. Event is borrowed.
type Outcome struct {
	Event              event.Event
	Channels, Optional []string
	// Place and Reason are set for a dead letter.
	Place, Reason string
}

// Trial passes events through one source's interceptors and selector, and nowhere else.
type Trial struct {
	source *sourcePlan
	report func(Outcome) error
}

// Trial returns a trial of the named source, or of the only one for "".
func (p *Plan) Trial(name string, report func(Outcome) error) (*Trial, error) {
	var names []string
	for _, source := range p.sources {
		names = append(names, source.section.Name)
	}
	if name == "" && len(names) == 1 {
		name = names[0]
	}
	declared, ok := config.MatchName(name, names)
	if !ok {
		return nil, fmt.Errorf("choose a source with --source; %s has: %s", p.model.Name, strings.Join(names, " "))
	}
	source := p.sources[slices.Index(names, declared)]
	if !source.chainOK || source.selector == nil {
		return nil, fmt.Errorf("the interceptors or selector of %s need a value from an external config filter; give --run-filters", declared)
	}
	return &Trial{source, report}, nil
}

// Send reports what becomes of a batch. Filtered events are not reported.
func (t *Trial) Send(ctx context.Context, batch *event.Batch) error {
	return t.source.chain.Run(ctx, batch, trialOutput{t})
}

// SendAt is Send for a batch that enters at the interceptor with this path.
func (t *Trial) SendAt(ctx context.Context, place string, batch *event.Batch) error {
	chain := t.source.chain.From(place)
	if chain == nil {
		return errNoSuchPlace
	}
	defer chain.Close()
	return chain.Run(ctx, batch, trialOutput{t})
}

type trialOutput struct{ *Trial }

func (t trialOutput) Pass(_ context.Context, batch *event.Batch) error {
	for i := range batch.Len() {
		route := t.source.selector.Route(batch.At(i))
		if err := t.report(Outcome{Event: batch.At(i), Channels: t.names(route.Required), Optional: t.names(route.Optional)}); err != nil {
			return err
		}
	}
	return nil
}

func (t trialOutput) Reject(_ context.Context, failures []transform.Failure) error {
	for _, failure := range failures {
		if err := t.report(Outcome{Event: failure.Event, Place: failure.Place, Reason: failure.Reason}); err != nil {
			return err
		}
	}
	return nil
}

func (t trialOutput) names(indexes []int) []string {
	var names []string
	for _, index := range indexes {
		names = append(names, t.source.channels[index])
	}
	return names
}
