package stream

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/millrace/millrace/core/component"
)

// inspectionInterval bounds how long it goes unnoticed that someone has deleted a consumer
// or made the stream lossy.
const inspectionInterval = 10 * time.Second

// Server is a cluster, or an embedded server.
type Server interface {
	Connect(ctx context.Context, log hclog.Logger) (*nats.Conn, error)
}

// Stream is one connection to one stream, made on first use. Many goroutines may use it at once.
type Stream struct {
	settings *Settings
	server   Server
	// owned says that the server is this agent's, so that its settings also change a stream that exists.
	owned bool
	setup *component.Setup

	// turn guards what follows it. It is a channel so that a wait for it can end.
	turn    chan struct{}
	conn    *nats.Conn
	current *link
	moved   time.Time
	// doubted asks for an inspection before the next use, and unanswered for another server.
	doubted, unanswered atomic.Bool
	// lastReady is current, for use without the turn.
	lastReady atomic.Pointer[link]
}

// link is what an inspection has found fit for use.
type link struct {
	conn   *nats.Conn
	js     jetstream.JetStream
	config jetstream.StreamConfig
	// ackWaits are by consumer.
	ackWaits   map[string]time.Duration
	inspected  time.Time
	reconnects uint64
}

// New touches nothing. Embedded is nil for a stream on the servers of the settings.
func New(settings *Settings, embedded Server, setup *component.Setup) *Stream {
	return &Stream{
		settings: settings, server: cmp.Or[Server](embedded, &settings.Connection), owned: embedded != nil,
		setup: setup, turn: make(chan struct{}, 1),
	}
}

// Prepare connects, and creates the stream and its consumers where they are missing.
func (s *Stream) Prepare(ctx context.Context) error {
	_, err := s.ready(ctx)
	return err
}

func (s *Stream) ready(ctx context.Context) (*link, error) {
	select {
	case s.turn <- struct{}{}:
		defer func() { <-s.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if s.conn == nil || s.conn.IsClosed() {
		conn, err := s.server.Connect(ctx, s.setup.Log)
		if err != nil {
			return nil, err
		}
		s.conn = conn
	}
	if s.unanswered.Swap(false) {
		s.move(ctx)
	}
	if !s.conn.IsConnected() {
		return nil, fmt.Errorf("cannot reconnect to NATS at %s: %w", s.settings.Connection.Hosts(), cmp.Or(s.conn.LastError(), nats.ErrNoServers))
	}
	old, reconnects := s.current, s.conn.Stats().Reconnects
	if !s.doubted.Swap(false) && old != nil && old.conn == s.conn && old.reconnects == reconnects && time.Since(old.inspected) < inspectionInterval {
		return old, nil
	}
	js, err := jetstream.New(s.conn, jetstream.WithPublishAsyncTimeout(s.timeout()))
	if err != nil {
		return nil, err
	}
	if old != nil && old.conn == s.conn {
		js = old.js // It may have a subscription for answers.
	}
	fresh := &link{conn: s.conn, js: js, inspected: time.Now(), reconnects: reconnects}
	if err := s.inspect(ctx, fresh); err != nil {
		s.doubted.Store(true)
		return nil, s.explain(err)
	}
	if old == nil {
		s.announce(fresh)
	}
	s.current = fresh
	s.lastReady.Store(fresh)
	return fresh, nil
}

// move tries the next server. One that is cut off from its cluster still answers pings, so
// the connection would never leave it.
func (s *Stream) move(ctx context.Context) {
	if !s.conn.IsConnected() || len(s.conn.Servers()) < 2 || time.Since(s.moved) < 2*s.timeout() {
		return
	}
	ctx, cancel := s.bounded(ctx)
	defer cancel()
	connected := s.conn.StatusChanged(nats.CONNECTED)
	defer s.conn.RemoveStatusListener(connected)
	if s.conn.ForceReconnect() == nil {
		select {
		case <-connected:
		case <-ctx.Done():
		}
	}
	s.moved = time.Now()
}

func (s *Stream) timeout() time.Duration { return s.settings.Connection.Timeout }

// bounded gives one request its time.
func (s *Stream) bounded(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, s.timeout())
}

// Close comes after its publisher and its receiver have stopped.
func (s *Stream) Close() { s.conn.Close() }
