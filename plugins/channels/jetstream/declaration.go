// Package jetstream is the channel that agents share: a stream of a NATS cluster, or of a
// server inside one of them. Edges put into it, and collectors take from it.
package jetstream

import (
	"errors"
	"os"
	"path/filepath"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/clients/nats/stream"
	"github.com/millrace/millrace/sdk/settings"
)

// Declaration declares the jetstream channel.
var Declaration = component.Declare(component.Info{
	Name:    "jetstream",
	Summary: "Holds events in a NATS JetStream stream that many agents share. Without servers, it runs a server of its own.",
	Shared:  true,
}, build)

type config struct {
	Stream  stream.Settings
	Listen  string `key:"listen" help:"host:port at which other agents reach the embedded server, with this channel's user, token or nkey. Beyond loopback it needs one of those."`
	Writing stream.Writing
	Reading stream.Reading

	Capacity            settings.NoEffect `key:"capacity" help:"A stream is bounded by byteCapacity alone."`
	TransactionCapacity settings.Hint     `key:"transactionCapacity" help:"Flume's most events in one transaction. A batch of any size is admitted whole."`
	KeepAlive           settings.NoEffect `key:"keep-alive" help:"A source waits for as long as the channel is full, rather than fail after a time."`
}

func build(config *config, setup *component.Setup) (component.Channel, error) {
	if err := errors.Join(config.Stream.Check(), config.Writing.Check(), config.Reading.Check(&config.Stream)); err != nil {
		return nil, err
	}
	c := &channel{config: config, setup: setup, changed: make(chan struct{}), Sounder: component.NewSounder()}
	dir := filepath.Join(setup.StateDir, "nats")
	if config.Stream.Connection.Servers != "" {
		if config.Listen != "" {
			return nil, settings.Errorf("listen", "is for the embedded server, which does not run when servers is set; keep one of the two")
		}
		if _, err := os.Stat(dir); err == nil {
			setup.Warn("servers", "the embedded server no longer runs, and events may wait in %s; run without servers to deliver them, and then delete that folder", dir)
		}
		stream.NoteSyncing(setup)
		c.stream = stream.New(&config.Stream, nil, setup)
		return c, nil
	}
	if replicas := config.Stream.Replicas; replicas != nil && *replicas > 1 {
		return nil, settings.Errorf("replicas", "the embedded server keeps one copy; set servers to a cluster for more")
	}
	var err error
	if c.embedded, err = config.Stream.Connection.Embed(config.Listen, dir, setup); err != nil {
		return nil, err
	}
	c.stream = stream.New(&config.Stream, c.embedded, setup)
	return c, nil
}
