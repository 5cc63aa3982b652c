// Package elasticsearch is a sink that indexes events in Elasticsearch or OpenSearch through
// the bulk API. The cluster answers for each document, so that each event is delivered, sent
// again or made a dead letter on its own.
package elasticsearch

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/sdk/settings"
)

const flumePackage = "org.apache.flume.sink.elasticsearch."

// Declaration declares the elasticsearch sink.
var Declaration = component.Declare(component.Info{
	Name:    "elasticsearch",
	Aliases: []string{"opensearch", flumePackage + "ElasticSearchSink"},
	Summary: "Indexes events in Elasticsearch or OpenSearch.",
}, build)

type config struct {
	clusterConfig
	indexConfig
	documentConfig
	MaxRequest int `key:"maxRequestBytes" default:"5242880" min:"1" help:"Size at which a bulk request is closed. A larger event is sent alone."`

	BatchSize      settings.Hint                `key:"batchSize" help:"Events in a request."`
	IndexType      settings.NoEffect            `key:"indexType" help:"Elasticsearch 8 and OpenSearch 2 have no mapping types; put the type in a header, with the static interceptor."`
	TTL            settings.NoEffect            `key:"ttl" help:"Documents no longer expire; have a lifecycle policy delete old indexes."`
	ClusterName    settings.NoEffect            `key:"clusterName" help:"hostNames alone says which cluster is meant."`
	Client         settings.NoEffect            `key:"client" help:"The sink always speaks HTTP."`
	ClientKeys     map[string]settings.NoEffect `key:"client.*" help:"Flume's clients read no keys."`
	SerializerKeys map[string]settings.NoEffect `key:"serializer.*" help:"Flume's serializers read no keys."`
}

type sink struct {
	setup     *component.Setup
	cluster   *cluster
	indexes   *indexes
	documents documents
	// maxRequest shrinks when the cluster finds a request too large.
	maxRequest int
}

func build(c *config, setup *component.Setup) (component.Sink, error) {
	cluster, clusterErr := newCluster(&c.clusterConfig, setup)
	indexes, indexErr := newIndexes(&c.indexConfig, setup)
	if err := errors.Join(clusterErr, indexErr); err != nil {
		return nil, err
	}
	return &sink{setup: setup, cluster: cluster, indexes: indexes, documents: documents{documentConfig: c.documentConfig}, maxRequest: c.MaxRequest}, nil
}

// An action is one event's two lines in a bulk body.
type action struct{ event, start, end int }

func (s *sink) Deliver(ctx context.Context, delivery *component.Delivery) error {
	body, actions := s.encode(delivery)
	for len(actions) > 0 {
		count := 1
		for count < len(actions) && actions[count].end-actions[0].start <= s.maxRequest {
			count++
		}
		request := body[actions[0].start:actions[count-1].end]
		outcomes, err := s.cluster.bulk(ctx, request, count)
		switch {
		case err == nil:
			if err := s.settle(delivery, actions, outcomes); err != nil {
				return err
			}
		case !errors.Is(err, errTooLarge):
			return err
		case count == 1:
			delivery.Refuse(actions[0].event, fmt.Sprintf("%d bytes are too many for the cluster's http.max_content_length, or for a proxy before it", len(request)))
		default:
			s.maxRequest = len(request) / 2
			s.setup.Log.Warn("the cluster refused a request as too large, so smaller ones follow; lower maxRequestBytes", "bytes", len(request))
			continue
		}
		actions = actions[count:]
	}
	return nil
}

// encode refuses the events that cannot be sent. The body is new each time, since the
// transport may go on reading it after an answer.
func (s *sink) encode(delivery *component.Delivery) (body []byte, actions []action) {
	const usualOverhead = 128
	body = make([]byte, 0, delivery.Size()*5/4+delivery.Len()*usualOverhead)
	actions = make([]action, 0, delivery.Len())
	for i := range delivery.Len() {
		longer, err := s.appendAction(body, delivery.At(i))
		if err != nil {
			delivery.Refuse(i, err.Error())
			continue
		}
		body, actions = longer, append(actions, action{i, len(body), len(longer)})
	}
	return body, actions
}

func (s *sink) appendAction(dst []byte, e event.Event) ([]byte, error) {
	at, err := s.indexes.timeOf(e)
	if err != nil && (s.indexes.usesTime() || s.documents.Serializer == logstash) {
		return nil, err
	}
	index, err := s.indexes.choose(e, at)
	if err != nil {
		return nil, err
	}
	// Data streams take only "create", which without an id is the same as "index".
	dst = appendText(append(dst, `{"create":{"_index":`...), index)
	dst = s.documents.append(append(dst, "}}\n"...), e, at)
	return append(dst, '\n'), nil
}

// settle returns an error if some events are to be sent again.
func (s *sink) settle(delivery *component.Delivery, actions []action, outcomes []outcome) error {
	var first *outcome
	left := 0
	for i := range outcomes {
		switch result, at := &outcomes[i], actions[i].event; {
		case result.isStored():
			delivery.Done(at)
		case result.blamesDocument(), result.blamesIndex() && s.indexes.isEventsChoice(delivery.At(at)):
			delivery.Refuse(at, "the cluster answered "+result.String())
		default:
			if left++; first == nil {
				first = result
			}
		}
	}
	if first != nil {
		return fmt.Errorf("the cluster put off %d of %d documents with %s", left, len(outcomes), first)
	}
	return nil
}

func (s *sink) Close(context.Context) error {
	s.cluster.close()
	return nil
}
