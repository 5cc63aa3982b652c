package agent

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/millrace/millrace/core/component"
)

// A reload replaces a source in two steps. The old component stops at once, but stays
// open until what it has read is safe, which may take as long as a destination is down.
// Only then does its successor open, which would otherwise read those events again.

// changeSources gives the unchanged sources their new wiring, stops the others, and
// places their successors.
func (a *Agent) changeSources(grace context.Context, plan *Plan, isRemoved func(channel string) bool) {
	leaving, successors := maps.Clone(a.sources), map[string]*sourcePlan{}
	for _, planned := range plan.sources {
		name := planned.section.Name
		// What a removed channel does not deliver has to be read again.
		if running := a.sources[name]; running != nil && running.sameAs(planned.part) && !running.feed.reliesOn(isRemoved) {
			a.wire(running, planned)
			delete(leaving, name)
		} else {
			successors[name] = planned
		}
	}
	var stopping sync.WaitGroup
	for name, source := range leaving {
		stopping.Go(func() { a.makeWay(grace, source, successors[name]) })
	}
	stopping.Wait()
	for _, planned := range successors {
		a.placeSource(planned)
	}
}

// makeWay ends a source's component, for a successor or for nil.
func (a *Agent) makeWay(grace context.Context, s *source, successor *sourcePlan) {
	if old := s.feed; old != nil {
		s.feed, s.earlier = nil, s.part
		a.ports.Park(s.section.Path)
		if retirer, ok := s.component.(component.Retirer); ok && successor != nil && successor.info.Name == s.info.Name {
			old.warnOf(retirer.Retire())
			return
		}
		s.stop(grace)
		if old.unsafe.Load() > 0 {
			s.setup.Log.Info("reads no more; its change is complete once what it has read is delivered")
		}
		a.locked(func() { a.departing = append(a.departing, old) })
	}
	if successor == nil {
		a.removeSource(s)
	}
}

func (f *feed) warnOf(stopping error) {
	if stopping != nil {
		f.setup.Log.Warn("did not stop cleanly", "reason", stopping)
	}
}

// removeSource waits for no peer of a retired component.
func (a *Agent) removeSource(s *source) {
	expired, cancel := context.WithCancel(context.Background())
	cancel()
	s.stop(expired)
	a.locked(func() { delete(a.sources, s.section.Name) })
	s.intake.close()
	s.setup.Log.Info("stopped")
}

// Tend completes the changes of sources that a reload has left waiting. Call it several
// times a second.
func (a *Agent) Tend() {
	if err := a.handOver(); err != nil {
		a.reportReload(err)
	}
}

// handOver closes the departing components that can be, and starts the sources that none holds up.
func (a *Agent) handOver() (err error) {
	defer a.ports.DropParked()
	a.departing = slices.DeleteFunc(a.departing, func(old *feed) bool {
		if old.unsafe.Load() > 0 && !old.orphaned {
			return false
		}
		old.warnOf(old.component.Close())
		return true
	})
	for _, name := range slices.Sorted(maps.Keys(a.sources)) {
		switch s := a.sources[name]; {
		case s.feed != nil:
		case a.isHeldUp(s):
			s.heldUp.Store(true)
		default:
			err = errors.Join(err, a.openSource(s))
		}
	}
	return err
}

// isHeldUp takes a source that has gone for the same one renamed, if their types agree.
func (a *Agent) isHeldUp(s *source) bool {
	return !s.info.Pushed && slices.ContainsFunc(a.departing, func(old *feed) bool {
		return old.section.Name == s.section.Name || old.info.Name == s.info.Name && a.sources[old.section.Name] == nil
	})
}

// openSource goes back to a source's earlier settings if its new ones do not open, as
// when their port is taken.
func (a *Agent) openSource(s *source) error {
	refusal := at(s.section.Path, s.component.Open())
	if refusal == nil {
		s.run()
		s.setup.Log.Info("started with new settings")
		return nil
	}
	if s.earlier == nil {
		a.removeSource(s)
		return refusal
	}
	again := *s.earlier
	var err error
	if again.component, err = again.build(); err == nil {
		err = again.component.Open()
	}
	if err != nil {
		a.removeSource(s)
		return errors.Join(refusal, fmt.Errorf("%s has stopped, since its earlier settings fail too: %w", s.section.Path, err))
	}
	a.locked(func() { s.part = &again })
	s.run()
	return fmt.Errorf("%w; it goes on with its earlier settings", refusal)
}
