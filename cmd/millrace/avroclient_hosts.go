package main

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/sinks/avro"
	"github.com/millrace/millrace/sdk/settings"
)

// rpcProps are the keys of Flume's RPC client that the avro sink lacks.
type rpcProps struct {
	Type      clientType        `key:"client.type" default:"default"`
	Hosts     []string          `key:"hosts" required:"true"`
	Addresses map[string]string `key:"hosts.*"`
	Selector  string            `key:"host-selector" default:"round_robin" choices:"round_robin,random"`

	MaxAttempts settings.NoEffect `key:"max-attempts" help:"Each host is tried once for a batch."`
	Backoff     settings.NoEffect `key:"backoff" help:"A host that has failed is tried again only when all others have failed."`
	MaxBackoff  settings.NoEffect `key:"maxBackoff" help:"A host that has failed is tried again only when all others have failed."`
}

// clientType is a setting that names one of Flume's RPC clients.
type clientType string

func (clientType) Choices() []settings.Choice {
	const flume = "org.apache.flume.api."
	return []settings.Choice{
		{Name: "default", Aliases: []string{flume + "NettyAvroRpcClient"}},
		{Name: "default_failover", Aliases: []string{flume + "FailoverRpcClient"}},
		{Name: "default_loadbalance", Aliases: []string{flume + "LoadBalancingRpcClient"}},
		{Name: "thrift", Aliases: []string{flume + "ThriftRpcClient"}, Refusal: "Thrift is not spoken; send to an avro source, with client.type = default"},
	}
}

// rpcHosts sends each batch to one of several avro sinks.
type rpcHosts struct {
	props *rpcProps
	// sinks are in the order in which they are tried. The last failed of them have failed.
	sinks  []component.Sink
	failed int
}

func (f *avroClientFlags) hosts() (*rpcHosts, error) {
	// Flume's client sends five events a call, so its sources may be sized for no more.
	given := map[string]string{"hosts": "h1", "hosts.h1": net.JoinHostPort(strings.Trim(f.host, "[]"), f.port), "batch-size": "5"}
	switch {
	case f.rpcProps != "" && f.host+f.port != "":
		return nil, errors.New("give either --rpcProps, or --host and --port")
	case f.rpcProps != "":
		var err error
		if given, err = config.ReadProperties(f.rpcProps); err != nil {
			return nil, err
		}
	case f.host == "" || f.port == "":
		return nil, errors.New("name the avro source with -H HOST -p PORT, or with --rpcProps FILE")
	}

	report := new(config.Report)
	section := func(values map[string]string) *config.Section {
		at := config.Position{File: f.rpcProps}
		var literals []config.Literal
		for _, key := range slices.Sorted(maps.Keys(values)) {
			if values[key] != "" {
				literals = append(literals, config.Literal{Position: at, Key: key, Value: values[key]})
			}
		}
		return config.NewSection(report, "avro-client", "avro", at, literals)
	}
	hosts := f.buildHosts(given, section)
	var printed []string
	for _, diagnostic := range report.Diagnostics() {
		// Each host's sink makes the same remarks.
		if text := printable(diagnostic.String()); diagnostic.Severity > config.Note && !slices.Contains(printed, text) {
			printed = append(printed, text)
			fmt.Fprintf(os.Stderr, "%s: %s\n", diagnostic.Severity, text)
		}
	}
	if report.Count(config.Error) > 0 {
		return nil, errors.New("nothing was sent")
	}
	return hosts, nil
}

// buildHosts leaves its problems with the sections that it makes.
func (f *avroClientFlags) buildHosts(given map[string]string, section func(map[string]string) *config.Section) *rpcHosts {
	own := section(given)
	values, ok := own.Take(settings.KeysOf[rpcProps]())
	if !ok {
		return nil
	}
	props, err := settings.Decode[rpcProps](values)
	if err != nil {
		own.Fail(err)
		return nil
	}
	if props.Type == "default" && len(props.Hosts) > 1 {
		own.Warn("hosts", "only the first is used, unless client.type is default_failover or default_loadbalance")
		props.Hosts = props.Hosts[:1]
	}
	forSinks := map[string]string{}
	for _, key := range own.Keys() {
		forSinks[key] = given[key]
	}
	hosts, log := &rpcHosts{props: props}, hclog.New(&hclog.LoggerOptions{Level: hclog.Warn})
	for _, name := range props.Hosts {
		if forSinks["hostname"], forSinks["port"], err = net.SplitHostPort(props.Addresses[name]); err != nil {
			own.Errorf("hosts."+name, "must be HOST:PORT")
			continue
		}
		sinks := section(forSinks)
		if values, ok := sinks.Resolve(avro.Declaration.Keys, config.Lenient); ok {
			setup := &component.Setup{Log: log, Properties: f.flow.properties(), Advisor: sinks, Health: component.NewHealth(log), Counters: new(component.Counters)}
			sink, err := avro.Declaration.Build(values, setup)
			sinks.Fail(err)
			hosts.sinks = append(hosts.sinks, sink)
		}
	}
	return hosts
}

// send returns how many events, from the first, were taken.
func (h *rpcHosts) send(ctx context.Context, batch *event.Batch) (taken int, err error) {
	if well := len(h.sinks) - h.failed; h.props.Type == "default_loadbalance" && well > 1 {
		next := well - 1
		if h.props.Selector == "random" {
			next = rand.IntN(well)
		}
		chosen := h.sinks[next]
		h.sinks = slices.Insert(slices.Delete(h.sinks, next, next+1), 0, chosen)
	}
	var rest event.Batch
	var delivery component.Delivery
	for range h.sinks {
		rest.Reset()
		rest.AppendRange(batch, taken, batch.Len())
		delivery.Begin(&rest)
		sinkErr := h.sinks[0].Deliver(ctx, &delivery)
		if refusals := delivery.Refusals(); len(refusals) > 0 {
			return taken + refusals[0].Index, errors.New(refusals[0].Reason + "; some lines after it may have been sent")
		}
		if sinkErr == nil {
			h.failed = min(h.failed, len(h.sinks)-1)
			return batch.Len(), nil
		}
		taken += slices.Index(delivery.Settled(), false)
		h.sinks, h.failed, err = append(h.sinks[1:], h.sinks[0]), min(h.failed+1, len(h.sinks)), errors.Join(err, sinkErr)
	}
	return taken, err
}

func (h *rpcHosts) close(ctx context.Context) {
	for _, sink := range h.sinks {
		_ = sink.Close(ctx) // Every event has had its answer.
	}
}
