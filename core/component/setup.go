package component

import (
	"context"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/event"
)

// Setup is what the agent gives a component to be built with. The component may keep it.
type Setup struct {
	// Name is the component's name in the agent file.
	Name string
	// Path is what its keys start with, such as "a1.sinks.k1", for messages that quote a line.
	Path string
	Log  hclog.Logger
	// StateDir is a folder that is this component's alone, under the agent's lock.
	// A component that needs it creates it, with mode 0700, and not before it runs.
	StateDir string
	// Disk is how a component changes local files that must outlast a crash.
	Disk disk.Disk
	// Properties are the -Dname=value arguments of the command line.
	Properties map[string]string
	// Mentions reports whether some setting of this agent has exactly this value. A URL
	// that arrives in an event is followed only if the configuration vouches for it.
	Mentions func(value string) bool
	// Ports is where a source binds its sockets.
	Ports *Ports
	// Reject keeps events of a running source or channel as dead letters, and returns once
	// they are synced. A sink has Delivery.Refuse instead.
	Reject func(ctx context.Context, batch *event.Batch, refusals []Refusal) error
	// Embed loads a transform while a sink is being built. The agent watches its files, replaces
	// the sink when they change, and frees the transform after the sink's Close.
	Embed func(Embedding) (Embedded, error)

	Advisor
	Health   *Health
	Counters *Counters
}

// Advisor takes remarks on a component's settings while it is being built. The key
// gives a remark its line in the file, and may be empty.
type Advisor interface {
	// Warn is for what is probably a mistake, or trouble such as a missing folder.
	Warn(key, format string, args ...any)
	// Note is for what works as Flume has it but often surprises. It does not fail
	// "check --strict".
	Note(key, format string, args ...any)
}
