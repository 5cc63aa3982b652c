// Package agent builds a flow from an agent file's model, runs it, changes it while
// it runs, and drains it.
package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/deadletter"
	"github.com/millrace/millrace/core/state"
	"github.com/millrace/millrace/core/status"
)

const (
	// gracePeriod is how long what is being stopped may go on delivering.
	gracePeriod = 10 * time.Second
	// closePeriod is how long a sink then has to close and rename its files.
	closePeriod = 10 * time.Second
	// yieldPeriod is how long a reload goes on waiting once the agent is told to stop. A
	// delivery that is cut short may be repeated, so a healthy one gets to finish.
	yieldPeriod = 2 * time.Second
)

// Agent is a running flow. One goroutine calls Reload, Tend and Stop, and any the rest.
type Agent struct {
	*shared
	log      hclog.Logger
	health   *component.Health
	replayer *replayer
	started  time.Time
	stopping atomic.Bool

	// mu is for changing the maps, and for reading them beside Reload and Stop.
	mu       sync.Mutex
	sources  map[string]*source
	channels map[string]*part[component.Channel]
	sinks    map[string]*sink
	swaps    []status.Swap
	// departing are components that a reload has stopped, and that are still open.
	departing []*feed
}

// Start runs a plan, wholly or not at all. The caller holds the lock on the state folder.
func Start(plan *Plan) (*Agent, error) {
	name := plan.model.Name
	a := &Agent{
		shared:   plan.shared,
		log:      plan.Log(name, name),
		started:  time.Now(),
		sources:  map[string]*source{},
		channels: map[string]*part[component.Channel]{},
		sinks:    map[string]*sink{},
	}
	a.health = component.NewHealth(a.log)
	if err := a.open(plan); err != nil {
		return nil, err
	}
	for _, channel := range plan.channels {
		a.channels[channel.section.Name] = channel
	}
	for _, planned := range plan.sinks {
		a.startSink(planned)
	}
	for _, planned := range plan.sources {
		a.placeSource(planned).run()
	}
	a.replayer = startReplayer(a)
	a.log.Info("agent started", "sources", len(a.sources), "channels", len(a.channels), "sinks", len(a.sinks), "state", a.StateDir)
	return a, nil
}

func (a *Agent) open(plan *Plan) (err error) {
	var opened resources
	defer func() {
		if err != nil {
			err = errors.Join(err, opened.close())
		}
	}()
	for _, source := range plan.sources {
		if err := opened.open(source.section.Path, source.component.Open, source.component.Close); err != nil {
			return err
		}
	}
	for _, channel := range plan.channels {
		if err := opened.openChannel(channel); err != nil {
			return err
		}
	}
	log := a.Log(plan.model.Name+".dead-letters", "dead-letters")
	a.deadLetters, err = deadletter.Open(state.DeadLetterDir(a.StateDir), deadletter.Options{
		Log:    log,
		Health: a.health,
		WayOut: `run "millrace dead-letters replay" or "purge", with --state-dir ` + a.StateDir,
		Hide:   plan.model.Secrets.Hide,
	})
	return err
}

// resources are the sources and channels that have been opened, in case a later one fails.
type resources []func() error

func (r *resources) open(path string, open, closer func() error) error {
	if err := open(); err != nil {
		return at(path, err)
	}
	*r = append(*r, func() error { return at(path, closer()) })
	return nil
}

func (r *resources) openChannel(channel *part[component.Channel]) error {
	return r.open(channel.section.Path, func() error { return inletOf(channel).open(channel.info.Shared) }, channel.component.Close)
}

func (r resources) close() (err error) {
	for _, closer := range slices.Backward(r) {
		err = errors.Join(err, closer())
	}
	return err
}

func at(path string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", path, err)
}

// Stop takes no more events in, and drains the channels for the grace period or
// until hurry ends. It fails only if something could not be saved.
func (a *Agent) Stop(hurry context.Context) error {
	a.stopping.Store(true)
	a.log.Info("stopping: delivering what has been taken in", "grace", gracePeriod)
	grace, cancel := context.WithTimeout(hurry, gracePeriod)
	defer cancel()
	var stopping sync.WaitGroup
	stopping.Go(func() { a.replayer.stop(grace) })
	for _, source := range a.sources {
		stopping.Go(func() { source.stop(grace) })
	}
	stopping.Wait()
	for _, channel := range a.channels {
		channel.component.Drain(grace)
	}
	a.stopSinks(grace, func(*sink) bool { return true })

	for _, source := range a.sources {
		source.intake.close()
		if source.feed != nil {
			a.departing = append(a.departing, source.feed)
		}
	}
	for _, open := range a.departing {
		if source, ok := open.component.(component.Perisher); ok && open.unsafe.Load() > 0 {
			open.perished.Store(source.Perished())
		}
	}

	var problems []error
	for _, channel := range a.channels {
		problems = append(problems, at(channel.section.Path, channel.component.Close()))
	}
	// Sources come last, so that their positions include all that is safe by now.
	for _, open := range a.departing {
		problems = append(problems, at(open.section.Path, open.component.Close()))
	}
	a.logTotals()
	return errors.Join(append(problems, a.deadLetters.Close())...)
}

// await waits for a group, and calls halt if grace ends first. Unlike a context.AfterFunc,
// halt cannot come late and hit what has been started since.
func await(grace context.Context, group *sync.WaitGroup, halt func()) {
	done := make(chan struct{})
	go func() {
		group.Wait()
		close(done)
	}()
	select {
	case <-done:
	case <-grace.Done():
		halt()
		<-done
	}
}

func (a *Agent) locked(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}
