package agent

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/core/tap"
)

const keptSwaps = 100

// box is a running component, of any kind, as an operator sees it.
type box struct {
	section        *config.Section
	kind, typeName string
	counters       *component.Counters
	feeds          []string
	// The others are nil or empty for the kinds that have none.
	health *component.Health
	module *status.Module
	gauge  component.Gauged
	sink   *sink
	pause  *status.Pause
}

func boxOf[T any](kind string, p *part[T]) box {
	return box{section: p.section, kind: kind, typeName: p.info.Name, counters: p.setup.Counters, health: p.setup.Health}
}

// boxes lists the running flow in the order of status.Agent.
func (a *Agent) boxes() (boxes []box) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(a.sources)) {
		boxes = append(boxes, a.sourceBoxes(a.sources[name])...)
	}
	sinks := slices.Sorted(maps.Keys(a.sinks))
	for _, name := range slices.Sorted(maps.Keys(a.channels)) {
		channel := boxOf(status.Channel, a.channels[name])
		channel.gauge, _ = a.channels[name].component.(component.Gauged)
		for _, sink := range sinks {
			if a.sinks[sink].channelName == name {
				channel.feeds = append(channel.feeds, a.sinks[sink].section.Path)
			}
		}
		boxes = append(boxes, channel)
	}
	for _, name := range sinks {
		sink := boxOf(status.Sink, a.sinks[name].part)
		sink.sink = a.sinks[name]
		boxes = append(boxes, sink)
	}
	return boxes
}

func (a *Agent) sourceBoxes(s *source) []box {
	boxes := []box{boxOf(status.Source, s.part)}
	if s.heldUp.Load() {
		boxes[0].pause = &status.Pause{State: status.HandOver, Reason: "reads nothing until what was read before the reload is delivered"}
	}
	w := s.intake.enter()
	if w == nil {
		return boxes
	}
	defer w.batches.Done()
	for _, member := range w.chain.Members() {
		boxes = append(boxes, box{
			section: member.Section, kind: status.Interceptor, typeName: member.Module.Name,
			counters: member.Setup.Counters, health: member.Setup.Health, module: &member.Module,
		})
	}
	if w.selector != nil {
		boxes = append(boxes, *w.selector)
	}
	for i := range boxes[1:] {
		boxes[i].feeds = []string{boxes[i+1].section.Path}
	}
	last := &boxes[len(boxes)-1]
	for _, name := range w.channels {
		if channel := a.channels[name]; channel != nil {
			last.feeds = append(last.feeds, channel.section.Path)
		}
	}
	return boxes
}

// Status is the agent at this moment.
func (a *Agent) Status() status.Agent {
	model := a.model.Load()
	shown := status.Agent{
		Name: model.Name, Version: a.Version, Started: a.started, Time: time.Now(), Stopping: a.stopping.Load(),
		Problems: a.problems(a.health), Components: []status.Component{},
	}
	shown.DeadLetters.Letters = a.deadLetters.Count()
	shown.DeadLetters.Bytes, shown.DeadLetters.MaxBytes = a.deadLetters.Size()
	a.locked(func() { shown.Swaps = append([]status.Swap{}, a.swaps...) })
	for _, b := range a.boxes() {
		shown.Components = append(shown.Components, a.describe(b))
	}
	return shown
}

func (a *Agent) describe(b box) status.Component {
	shown := status.Component{
		Path: b.section.Path, Name: b.section.Name, Kind: b.kind, Type: b.typeName, Feeds: append([]string{}, b.feeds...),
		Events: b.counters.Events(), Batches: b.counters.Batches.Load(), Counters: b.counters.Snapshot(), Problems: a.problems(b.health), Pause: b.pause,
	}
	if b.module != nil {
		shown.Transform = &status.Transform{Module: *b.module, Seconds: time.Duration(b.counters.Nanoseconds.Load()).Seconds(), Traps: b.counters.Traps.Load()}
	}
	if b.gauge != nil {
		shown.Backlog = new(b.gauge.Backlog())
	}
	if b.sink == nil {
		return shown
	}
	for _, group := range a.model.Load().SinkGroups {
		if slices.Contains(group.Sinks, b.section.Name) {
			shown.Group = group.Name
		}
	}
	if group := b.sink.group; group != nil {
		if active, standsBy := group.StandsByFor(b.section.Name); standsBy {
			standBy(&shown, active)
		}
	}
	// A destination that takes the connection and never answers gives no error to show.
	if stuck := b.sink.stuckFor(); stuck > 0 && len(shown.Problems) == 0 {
		shown.Problems = []status.Problem{{Activity: delivering, Reason: fmt.Sprintf("a batch has been under way for %v", stuck.Round(time.Second))}}
	}
	return shown
}

// standBy makes a remark of a sink's failed delivery. With no turn it could never recover from
// that, and the agent would stay unhealthy.
func standBy(sink *status.Component, active string) {
	sink.Pause = &status.Pause{State: status.Standby, Reason: "stands by for " + active}
	if i := slices.IndexFunc(sink.Problems, func(p status.Problem) bool { return p.Activity == delivering }); i >= 0 {
		sink.Pause.Reason += ", and has not been tried since it failed: " + sink.Problems[i].Reason
		sink.Problems = slices.Delete(sink.Problems, i, i+1)
	}
}

func (a *Agent) problems(health *component.Health) []status.Problem {
	problems := []status.Problem{}
	if health == nil {
		return problems
	}
	reasons := health.Problems()
	for _, activity := range slices.Sorted(maps.Keys(reasons)) {
		problems = append(problems, status.Problem{Activity: a.Secrets().Hide(activity), Reason: a.Secrets().Hide(reasons[activity])})
	}
	return problems
}

// Secrets are what no text that the agent shows may hold.
func (a *Agent) Secrets() *config.Secrets { return a.model.Load().Secrets }

// Configuration lists the settings in force, which after a refused reload are not those of the file.
func (a *Agent) Configuration() (sections []status.Section) {
	for _, b := range a.boxes() {
		sections = append(sections, b.section.Effective())
	}
	for _, group := range a.model.Load().SinkGroups {
		sections = append(sections, group.Effective())
	}
	return sections
}

// Points returns where events enter and leave the component with this path.
func (a *Agent) Points(path string) (in, out *tap.Point, found bool) {
	for _, b := range a.boxes() {
		if b.section.Path == path {
			return &b.counters.In, &b.counters.Out, true
		}
	}
	return nil, nil, false
}

func (a *Agent) noteSwaps(swaps []status.Swap) {
	a.locked(func() {
		a.swaps = append(a.swaps, swaps...)
		a.swaps = a.swaps[max(0, len(a.swaps)-keptSwaps):]
	})
}

func (a *Agent) logTotals() {
	for _, path := range slices.Sorted(maps.Keys(a.totals)) {
		pairs := []any{"of", path}
		add := func(name string, total int64) {
			if total != 0 {
				pairs = append(pairs, name, total)
			}
		}
		events, named := a.totals[path].Events(), a.totals[path].Snapshot()
		add("in", events.In)
		add("added", events.Added)
		add("out", events.Out)
		add("filtered", events.Filtered)
		add("dead_lettered", events.DeadLettered)
		for _, name := range slices.Sorted(maps.Keys(named)) {
			add(name, named[name])
		}
		if len(pairs) > 2 {
			a.log.Info("totals", pairs...)
		}
	}
}
