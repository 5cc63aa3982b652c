// Package solr is Flume's MorphlineSolrSink. It runs each event through a morphline in the
// sandbox, gathers what loadSolr gives, and posts that to Solr itself.
package solr

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/solr"
	commands "github.com/millrace/millrace/plugins/morphline/commands/solr"
	"github.com/millrace/millrace/plugins/morphline/engine/driver"
	"github.com/millrace/millrace/plugins/morphline/loader"
	"github.com/millrace/millrace/sdk/abi"
)

// Declaration declares the morphline_solr sink.
var Declaration = component.Declare(component.Info{
	Name:    "morphline_solr",
	Aliases: []string{flumePackage + "MorphlineSolrSink", flumePackage + "MorphlineSink"},
	Summary: "Passes each event through a morphline, and sends what its loadSolr gives to Solr.",
}, build)

type sink struct {
	*config
	setup       *component.Setup
	options     solr.Options
	morphline   component.Embedded
	collections []*collection

	// outcomes are those of the events whose updates wait to be sent, the last being in hand.
	outcomes  []outcome
	verdicts  []byte
	complaint rate.Sometimes
}

// outcome has the first reason for which the morphline failed on an event, and Solr refused it.
type outcome struct {
	failure, rejection string
	updates            int
}

var _ loader.SolrSink = (*sink)(nil)

func build(c *config, setup *component.Setup) (_ component.Sink, err error) {
	s := &sink{config: c, setup: setup, complaint: rate.Sometimes{Interval: 10 * time.Second}}
	if s.options, err = c.clientOptions(setup); err != nil {
		return nil, err
	}
	if s.morphline, err = setup.Embed(component.Embedding{Transform: driver.Interceptor, Values: c.morphlineValues(), Owner: s}); err != nil {
		return nil, err
	}
	return s, nil
}

// Updates implements loader.SolrSink.
func (s *sink) Updates(locator solr.Locator) (func(opening string, value []byte) error, error) {
	c, err := s.collectionAt(locator)
	if err != nil {
		return nil, err
	}
	return func(opening string, value []byte) error {
		inHand := len(s.outcomes) - 1
		s.outcomes[inHand].updates++
		return c.queue(inHand, opening, value)
	}, nil
}

// Schema implements loader.SolrSink.
func (s *sink) Schema(locator solr.Locator) (func() *solr.Schema, error) {
	c, err := s.collectionAt(locator)
	if err != nil {
		return nil, err
	}
	c.needsSchema = true
	return func() *solr.Schema { return c.schema }, nil
}

// collectionAt gives commands with one locator one queue, which keeps their updates in order.
func (s *sink) collectionAt(locator solr.Locator) (*collection, error) {
	if i := slices.IndexFunc(s.collections, func(c *collection) bool { return c.locator == locator }); i >= 0 {
		return s.collections[i], nil
	}
	client, err := solr.NewClient(locator, s.options)
	if err != nil {
		return nil, err
	}
	c := &collection{locator: locator, client: client, commit: s.Commit, accepted: s.setup.Counters.Get("updates")}
	s.collections = append(s.collections, c)
	return c, nil
}

func (s *sink) Deliver(ctx context.Context, delivery *component.Delivery) error {
	// The schema comes first, so that an outage never looks like a failure of the morphline.
	for _, c := range s.collections {
		if err := c.refreshSchema(ctx); err != nil {
			return err
		}
	}
	for first := 0; first < delivery.Len(); first += len(s.outcomes) {
		if err := s.gather(ctx, delivery, first); err != nil {
			return err
		}
		for _, c := range s.collections {
			if err := c.flush(ctx, s.outcomes); err != nil {
				return err
			}
		}
		for i, outcome := range s.outcomes {
			s.settle(delivery, first+i, outcome)
		}
	}
	return nil
}

// gather runs the events from first on, until some collection has enough for a request.
func (s *sink) gather(ctx context.Context, delivery *component.Delivery, first int) error {
	s.outcomes = s.outcomes[:0]
	for _, c := range s.collections {
		c.reset()
	}
	for i := first; i < delivery.Len() && !slices.ContainsFunc(s.collections, (*collection).isFull); i++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		s.outcomes = append(s.outcomes, outcome{})
		failure, err := s.run(delivery.At(i))
		if err != nil {
			return err
		}
		s.outcomes[i-first].failure = failure
	}
	return nil
}

// run returns why the morphline failed on the event or one of its rows, or "".
func (s *sink) run(e event.Event) (failure string, err error) {
	for name := range e.Headers() {
		if bytes.HasPrefix(name, []byte(commands.OrderPrefix)) {
			return fmt.Sprintf("the event has the header %.100q, and only the morphline may give loadSolr such orders", name), nil
		}
	}
	if cap(s.verdicts) > requestSize {
		s.verdicts = nil
	}
	if s.verdicts, err = s.morphline.Call(s.verdicts[:0], e); err != nil {
		return "", err
	}
	var verdict abi.Verdict
	for rest := s.verdicts; len(rest) > 0; {
		if rest, err = verdict.Cut(rest); err != nil {
			return "", err
		}
		if verdict.Kind == abi.Fail {
			return fmt.Sprintf("%.2000s", verdict.Reason), nil
		}
	}
	return "", nil
}

// settle makes a letter of the whole event, and not of a row as an interceptor does: replayed
// alone, a row would get the sequence key of the event's first.
func (s *sink) settle(delivery *component.Delivery, i int, o outcome) {
	switch {
	case o.rejection != "":
		delivery.Refuse(i, o.rejection)
		return
	case o.failure != "" && !s.dropsFailures():
		delivery.Refuse(i, o.failure)
		return
	case o.failure != "":
		total := s.setup.Counters.Get("dropped").Add(1)
		s.complaint.Do(func() {
			s.setup.Log.Warn("the morphline failed on an event", "reason", o.failure, "onError", "drop", "dropped_so_far", total)
		})
	}
	if o.updates == 0 {
		delivery.Filter(i)
	} else {
		delivery.Done(i)
	}
}

func (s *sink) Close(context.Context) error {
	for _, c := range s.collections {
		c.client.Close()
	}
	return nil
}
