// Package kafka is the channel that keeps its events in a Kafka topic, in the form that
// Flume's does. One agent may only put and another only take.
//
// Put returns when the brokers have the events. The group's offsets pass an event when a
// sink has committed it and all before it in its partition.
package kafka

import (
	"context"
	"errors"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/plugins/clients/kafka"
	"github.com/millrace/millrace/sdk/settings"
)

// Declaration declares the Kafka channel.
var Declaration = component.Declare(component.Info{
	Name:    "kafka",
	Aliases: []string{"org.apache.flume.channel.kafka.KafkaChannel"},
	Summary: "Keeps events in a Kafka topic, which other agents and programs may fill or read.",
	Shared:  true,
}, build)

const topicKey = "kafka.topic"

type config struct {
	Cluster kafka.ClusterSettings

	Topic    string `key:"kafka.topic" alias:"topic" default:"flume-channel" help:"Topic that holds the events."`
	Whole    bool   `key:"parseAsFlumeEvent" default:"true" help:"Records are Avro events with headers. Otherwise they are bodies, and only the header key is kept."`
	Smallest *bool  `key:"readSmallestOffset" help:"Older form of kafka.consumer.auto.offset.reset: true is earliest, and false latest."`

	TransactionCapacity settings.Hint `key:"transactionCapacity" help:"Flume's most events in one transaction."`

	Capacity    settings.NoEffect `key:"capacity" help:"The topic's retention bounds the channel."`
	PollTimeout settings.NoEffect `key:"kafka.pollTimeout" alias:"pollTimeout,timeout" help:"A sink waits until there are events."`

	Producer kafka.ProducerSettings
	Consumer kafka.ConsumerSettings
	Strays   kafka.StraySettings
}

func build(c *config, setup *component.Setup) (component.Channel, error) {
	strayErr := c.Strays.Check(setup, settings.KeysOf[config](), &c.Producer, &c.Consumer)
	var topicErr error
	if err := kafka.CheckTopic(c.Topic); err != nil {
		topicErr = settings.Errorf(topicKey, "%v", err)
	}
	if c.Consumer.Start == "" && c.Smallest != nil && !*c.Smallest {
		c.Consumer.Start = kafka.Latest
	}
	if c.Consumer.Start == kafka.Latest {
		setup.Note("", "a new group starts at the newest record, and so never delivers what was put before it first joined")
	}
	if (c.Producer.Protocol == "") != (c.Consumer.Protocol == "") {
		setup.Note("", "only one of kafka.producer.security.protocol and kafka.consumer.security.protocol is set; the other side, if it is used, connects in plain text")
	}
	reading := kafka.Reading{Finish: finish}
	if c.Whole {
		reading.WholeKey = "parseAsFlumeEvent"
	}
	producer, err := c.Producer.Build(&c.Cluster, setup)
	if err := errors.Join(strayErr, topicErr, err); err != nil {
		return nil, err
	}
	consumer, err := c.Consumer.Build(&c.Cluster, setup, kafka.Subscription{Topics: []string{c.Topic}}, reading)
	if err != nil {
		return nil, err
	}
	return &channel{
		putter:  putter{config: c, setup: setup, producer: producer},
		taker:   taker{consumer: consumer, patience: c.Consumer.PollInterval, wake: make(chan struct{}, 1), unfinished: map[*lease]int64{}},
		Sounder: component.NewSounder(),
	}, nil
}

var keyHeader = []byte("key")

func finish(draft *kafka.Draft, r *kgo.Record) int64 {
	if r.Key != nil {
		draft.Set(keyHeader, r.Key)
	}
	if written := r.Timestamp.UnixMilli(); written >= 0 {
		return written
	}
	return time.Now().UnixMilli()
}

type channel struct {
	putter
	taker
	*component.Sounder
	stopSounding context.CancelFunc
}

// Consumer implements kafka.Reader.
func (c *channel) Consumer() *kafka.Consumer { return c.consumer }

// Review implements component.Reviewer.
func (c *channel) Review(upstream []component.Upstream) (err error) {
	for _, origin := range c.producer.Origins(upstream) {
		err = errors.Join(err, origin.CheckLoop(c.setup, topicKey, c.config.Topic))
	}
	return err
}

func (c *channel) Open() error {
	c.open()
	var sounding context.Context
	sounding, c.stopSounding = context.WithCancel(context.Background())
	go c.Run(sounding, c.sound)
	return nil
}

func (c *channel) Reconfigure(component.Channel) (func(), error) {
	return nil, errors.New("a Kafka channel cannot change while it runs")
}

func (c *channel) Close() error {
	c.putter.close()
	c.taker.close()
	c.stopSounding() // Last, since a request that is cut short drops a connection that commits may use.
	return nil
}
