// Package avro is a source that takes events from Flume's avro sink, its RPC client and
// its Log4j appender, and from Millrace's own avro sink. It answers a call with OK once the
// channels have all its events.
package avro

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/clients/listener"
	"github.com/millrace/millrace/plugins/clients/tlsconfig"
	"github.com/millrace/millrace/plugins/formats/avrorpc"
	"github.com/millrace/millrace/sdk/settings"
)

// stopGrace is short, since a peer sends again whatever was not answered.
const stopGrace = 200 * time.Millisecond

// Declaration declares the avro source.
var Declaration = component.Declare(component.Info{
	Name:    "avro",
	Aliases: []string{"org.apache.flume.source.AvroSource"},
	Summary: "Takes events from the avro sinks of other agents, and from Flume's RPC client and Log4j appender.",
	Pushed:  true,
}, build)

type config struct {
	Bind        string        `key:"bind" required:"true" help:"Host name or address to listen on."`
	Port        int           `key:"port" required:"true" min:"0" max:"65535" help:"Port to listen on."`
	Compression string        `key:"compression-type" default:"none" choices:"none,deflate" help:"It must be the same at the senders."`
	Filter      bool          `key:"ipFilter" help:"Apply ipFilterRules."`
	FilterRules string        `key:"ipFilterRules" help:"Rules such as allow:ip:10.*,deny:ip:* or allow:name:localhost, separated by commas. The first that matches decides; if none does, the peer is allowed."`
	Timeout     time.Duration `key:"request-timeout" default:"60000" min:"1" unit:"ms" help:"How long a peer may take over a TLS handshake, or pause within a call, or fall behind 1 KiB a second in one."`
	KeepAlive   time.Duration `key:"keep-alive" default:"3" min:"1" unit:"s" help:"How long a call may wait for full channels before further calls from its host are answered FAILED."`
	listener.Limits
	tlsconfig.Server

	Threads settings.NoEffect `key:"threads" help:"Each connection is served in parallel, up to maxConnections."`
}

type source struct {
	config  *config
	setup   *component.Setup
	options avrorpc.ServerOptions
	filter  filter
	budget  *listener.Budget
	queue   queue
	port    *listener.TCP
	// warnings keeps peers that retry, or scan ports, from filling the log.
	warnings rate.Sometimes
}

func build(c *config, setup *component.Setup) (component.Source, error) {
	secure, tlsErr := c.Load(setup)
	rules, filterErr := buildFilter(c, setup)
	if err := errors.Join(listener.CheckHost(c.Bind), tlsErr, filterErr); err != nil {
		return nil, err
	}
	return &source{config: c, setup: setup, filter: rules, budget: c.NewBudget(), warnings: rate.Sometimes{First: 20, Interval: 10 * time.Second}, options: avrorpc.ServerOptions{
		TLS:     secure,
		Deflate: c.Compression == "deflate",
		Limits:  avrorpc.Limits{MaxEventBytes: c.MaxEventBytes, MaxBufferedBytes: c.MaxBufferedBytes},
		Timeout: c.Timeout,
	}}, nil
}

func (s *source) Open() (err error) {
	s.port, err = listener.ListenTCP(listener.Options{
		Host:      s.config.Bind,
		Port:      s.config.Port,
		Limits:    s.config.Limits,
		Refusal:   s.refusal,
		StopGrace: stopGrace,
	}, s.setup)
	return err
}

// refusal is empty where a peer could not read plain bytes, or may not be one to talk to.
func (s *source) refusal(reason string) string {
	if s.options.TLS != nil || s.options.Deflate || s.filter != nil {
		return ""
	}
	return avrorpc.Refusal(reason)
}

func (s *source) Run(ctx context.Context, intake component.Intake) error {
	defer context.AfterFunc(ctx, s.port.Stop)()
	var sessions sync.WaitGroup
	defer sessions.Wait()
	for {
		conn, err := s.port.Accept()
		if err != nil {
			return nil
		}
		sessions.Go(func() { s.serve(ctx, conn.(*listener.Conn), intake) })
	}
}

func (s *source) Close() error { return s.port.Close() }
