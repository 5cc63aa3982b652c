// Package status holds what a running agent shows of itself: to the page, to "millrace
// status" and to metrics. The JSON names are those of the agent's HTTP interface. Every
// text in it has had its secrets taken out, but may still quote an event.
package status

import "time"

// Agent is an agent at one moment.
type Agent struct {
	Name    string    `json:"name"`
	Version string    `json:"version"`
	Started time.Time `json:"started"`
	Time    time.Time `json:"time"`
	// Stopping says that it takes no more in.
	Stopping bool `json:"stopping"`
	// Problems are those of no one component, such as a refused reload.
	Problems []Problem `json:"problems"`
	// Components are in the order of the flow: each source with its interceptors and
	// selector, then the channels, then the sinks.
	Components []Component `json:"components"`
	// Swaps are the latest, oldest first.
	Swaps       []Swap      `json:"swaps"`
	DeadLetters DeadLetters `json:"deadLetters"`
}

// Problem is an activity, such as "delivery", that fails now.
type Problem struct {
	Activity string `json:"activity"`
	Reason   string `json:"reason"`
}

// Pause is why a component is not at work.
type Pause struct {
	State string `json:"state"`
	// Reason is a sentence without its subject, such as "stands by for k1".
	Reason string `json:"reason"`
}

// The states of a pause.
const (
	// Standby is that of a failover group's sink while a preferred one works.
	Standby = "standby"
	// HandOver is that of a source whose predecessor has events that are not delivered yet.
	HandOver = "hand-over"
)

// The kinds of components.
const (
	Source      = "source"
	Interceptor = "interceptor"
	Selector    = "selector"
	Channel     = "channel"
	Sink        = "sink"
)

// Component is one box of the flow. A source's selector is one only if it has a choice to make.
type Component struct {
	// Path is what its keys begin with, such as "a1.sources.r1.interceptors.i1".
	Path string `json:"path"`
	Name string `json:"name"`
	Kind string `json:"kind"`
	Type string `json:"type"`
	// Feeds are the paths of the components that its events go to.
	Feeds []string `json:"feeds"`
	// Group is the name of a sink's group.
	Group string `json:"group,omitempty"`

	Events
	// Batches counts what a source has sent or a sink has delivered whole.
	Batches int64 `json:"batches"`
	// Counters are its other totals. A guest's own begin with "guest_".
	Counters map[string]int64 `json:"counters"`
	// Problems is empty while it is healthy.
	Problems []Problem `json:"problems"`
	// Pause is set for one that moves no events, through no fault of its own.
	Pause *Pause `json:"pause,omitempty"`

	Backlog   *Backlog   `json:"backlog,omitempty"`
	Transform *Transform `json:"transform,omitempty"`
}

// Events are totals since the agent started. Whenever no batch is under way,
// In + Added = Out + Filtered + DeadLettered + the backlog, except in a channel that
// other agents share.
type Events struct {
	In int64 `json:"in"`
	// Added are those that a transform made by splitting others, or that a channel had from an earlier run.
	Added int64 `json:"added"`
	Out   int64 `json:"out"`
	// Filtered are those that the configuration lets go, by onError = drop too.
	Filtered     int64 `json:"filtered"`
	DeadLettered int64 `json:"deadLettered"`
}

// Backlog is what a channel holds, with what it has lent to sinks.
type Backlog struct {
	// Events and Bytes are -1 where the channel cannot tell.
	Events int64 `json:"events"`
	Bytes  int64 `json:"bytes"`
	// Capacity is in events, and 0 where only bytes are bounded.
	Capacity int64 `json:"capacity"`
	// Fill goes from 0 to 1, by whichever limit is nearest. At 1 the sources wait.
	Fill float64 `json:"fill"`
	// Oldest is when the first of the events was taken in. It is zero if there is none, or no telling.
	Oldest time.Time `json:"oldest,omitzero"`
}

// Transform is the code of an interceptor, and what it has cost.
type Transform struct {
	Module
	// Seconds is the time of its calls. Adjacent stock interceptors share a call, and so have equal parts of it.
	Seconds float64 `json:"seconds"`
	// Traps counts the events on which it crashed, or ran out of time or memory.
	Traps int64 `json:"traps"`
}

// Module says which code an interceptor runs.
type Module struct {
	// Name is the transform's own.
	Name string `json:"name"`
	// Version is the SHA-256 of a user's module, or "stock".
	Version   string `json:"version"`
	Sandboxed bool   `json:"sandboxed"`
}

// Swap is an interceptor that changed, in its module, settings or files, while the agent ran.
type Swap struct {
	Time time.Time `json:"time"`
	Path string    `json:"path"`
	// From is nil for one that is new.
	From *Module `json:"from,omitempty"`
	To   Module  `json:"to"`
}

// DeadLetters is how full the store is.
type DeadLetters struct {
	// Letters includes those of earlier runs. It is -1 where only reading them all would tell.
	Letters  int64 `json:"letters"`
	Bytes    int64 `json:"bytes"`
	MaxBytes int64 `json:"maxBytes"`
}

// Unhealthy lists the paths of what has a problem, with the agent's name for its own.
func (a *Agent) Unhealthy() (paths []string) {
	if len(a.Problems) > 0 {
		paths = append(paths, a.Name)
	}
	for _, component := range a.Components {
		if len(component.Problems) > 0 {
			paths = append(paths, component.Path)
		}
	}
	return paths
}
