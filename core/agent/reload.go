package agent

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/core/watch"
)

// Reload builds a new model beside the running flow, and then changes only what
// differs. If the report has an error, or the model is nil, the flow stays as it is
// and health says why. When stop ends, it soon waits no more. If a file changed while it
// was read, nothing is done, and the caller must try again.
func (a *Agent) Reload(stop context.Context, model *config.Agent, report *config.Report, watched *watch.Files) (again bool) {
	if model == nil {
		a.reportReload(refusal(report))
		return false
	}
	running := map[string]*transform.Chain{}
	for name, source := range a.sources {
		running[name] = source.intake.current.chain
	}
	plan := a.plan(model, watched, running)
	defer plan.Close()
	for _, planned := range plan.sources {
		if source := a.sources[planned.section.Name]; source != nil && planned.chainOK {
			if err := source.intake.recent.Vet(stop, source.intake.current.chain, planned.chain); err != nil {
				planned.section.Errorf("interceptors", "%v", err)
				planned.chainOK = false
			}
		}
	}
	adjustments := a.prepareChannels(plan)

	var err error
	switch {
	case stop.Err() != nil:
		return false
	case watched.Changed():
		a.log.Info("not reloaded yet: a file changed while it was being read")
		return true
	case report.Count(config.Error) == 0:
		err = a.apply(stop, plan, adjustments)
	default:
		err = refusal(report)
		if model.SameAs(a.model.Load()) {
			a.swapWhatLoads(plan)
		}
	}
	a.reportReload(err)
	return false
}

func (a *Agent) reportReload(err error) {
	// Someone waits for the answer to each attempt, even if it repeats the last.
	a.health.Forget("reloading")
	if a.health.Report("reloading", err); err == nil {
		a.log.Info("reloaded")
	}
}

func refusal(report *config.Report) error {
	problems := []error{errors.New("what is running stays as it is")}
	for _, diagnostic := range report.Diagnostics() {
		if diagnostic.Severity == config.Error {
			problems = append(problems, errors.New(diagnostic.String()))
		}
	}
	return errors.Join(problems...)
}

// swapWhatLoads keeps one source's broken module from holding up another's.
func (a *Agent) swapWhatLoads(plan *Plan) {
	for _, planned := range plan.sources {
		if source := a.sources[planned.section.Name]; source != nil && planned.chainOK && planned.setup != nil {
			a.wire(source, planned)
		}
	}
}

// prepareChannels returns what gives the running channels their new settings.
func (a *Agent) prepareChannels(plan *Plan) (adjustments []func()) {
	for _, planned := range plan.channels {
		running := a.channels[planned.section.Name]
		if running == nil || planned.component == nil || running.sameAs(planned) {
			continue
		}
		apply, err := running.component.Reconfigure(planned.component)
		if err != nil {
			planned.section.Errorf("", "%v; restart the agent to make this change", err)
			continue
		}
		adjustments = append(adjustments, func() {
			apply()
			a.locked(func() { running.values, running.section = planned.values, planned.section })
			running.setup.Log.Info("took its new settings")
		})
	}
	return adjustments
}

// apply works from the sinks back to the sources, so that a change which mends a
// destination lets the rest drain.
func (a *Agent) apply(stop context.Context, plan *Plan, adjustments []func()) error {
	removed, err := a.addChannels(plan)
	if err != nil {
		return err
	}
	for _, adjust := range adjustments {
		adjust()
	}
	a.model.Store(plan.model)
	isRemoved := func(channel string) bool { return removed[channel] != nil }
	patience, endPatience := context.WithCancel(context.Background())
	defer endPatience()
	defer context.AfterFunc(stop, func() { time.AfterFunc(yieldPeriod, endPatience) })()
	withGrace := func(step func(grace context.Context)) {
		grace, cancel := context.WithTimeout(patience, gracePeriod)
		defer cancel()
		step(grace)
	}

	withGrace(func(grace context.Context) {
		a.changeSinks(grace, plan, func(s *sink) bool { return isRemoved(s.channelName) })
	})
	withGrace(func(grace context.Context) { a.changeSources(grace, plan, isRemoved) })
	err = a.handOver()
	if len(removed) > 0 {
		withGrace(func(grace context.Context) {
			err = errors.Join(err, a.removeChannels(grace, plan, removed), a.handOver())
		})
	}
	return err
}

// addChannels opens the plan's new channels, and returns those that it no longer has.
func (a *Agent) addChannels(plan *Plan) (removed map[string]*part[component.Channel], err error) {
	removed, all := maps.Clone(a.channels), maps.Clone(a.channels)
	var opened resources
	for _, planned := range plan.channels {
		name := planned.section.Name
		if delete(removed, name); all[name] != nil {
			continue
		}
		if err := opened.openChannel(planned); err != nil {
			return nil, errors.Join(err, opened.close())
		}
		all[name] = planned
	}
	a.locked(func() { a.channels = all })
	return removed, nil
}

// changeSinks brings the sinks into line with the plan, but for those that are spared.
func (a *Agent) changeSinks(grace context.Context, plan *Plan, spared func(*sink) bool) {
	// A sink that is replaced rejoins those of its group that go on running.
	for _, planned := range plan.sinks {
		for _, s := range a.sinks {
			if planned.group != nil && s.group != nil && planned.group.Signature == s.group.Signature {
				planned.group = s.group
			}
		}
	}
	a.stopSinks(grace, func(s *sink) bool {
		return !spared(s) && !slices.ContainsFunc(plan.sinks, func(planned *sinkPlan) bool {
			return planned.section.Name == s.section.Name && planned.channel == s.channelName && planned.group == s.group && planned.sameAs(s.part)
		})
	})
	for _, planned := range plan.sinks {
		if a.sinks[planned.section.Name] == nil {
			a.startSink(planned)
			planned.setup.Log.Info("started with new settings")
		}
	}
}

// removeChannels lets their old sinks empty them first. What is left is saved as at a stop.
func (a *Agent) removeChannels(grace context.Context, plan *Plan, removed map[string]*part[component.Channel]) (err error) {
	for _, source := range a.sources {
		source.intake.settle(grace, func(channel string) bool { return removed[channel] != nil })
	}
	for _, channel := range removed {
		channel.component.Drain(grace)
	}
	drained := grace.Err() == nil
	a.changeSinks(grace, plan, func(*sink) bool { return false })
	for name, channel := range removed {
		a.locked(func() { delete(a.channels, name) })
		err = errors.Join(err, at(channel.section.Path, channel.component.Close()))
		if drained {
			continue
		}
		channel.setup.Log.Warn("removed while events may have waited in it; declare it again to deliver them")
		for _, old := range a.departing {
			old.orphaned = old.orphaned || slices.Contains(old.channels, name)
		}
	}
	a.replayer.restart()
	return err
}
