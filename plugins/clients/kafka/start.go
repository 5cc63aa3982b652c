package kafka

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/millrace/millrace/plugins/clients/zookeeper"
)

// assigned chooses where the partitions start for which Kafka has no offset. The choice is
// committed, or a restart would choose a later "latest" and skip what came meanwhile.
func (m *Member) assigned(ctx context.Context, assignment map[string]map[int32]kgo.Offset) (map[string]map[int32]kgo.Offset, error) {
	c, fresh, starts := m.consumer, map[partitionID]bool{}, map[partitionID]int64{}
	for topic, partitions := range assignment {
		for number, offset := range partitions {
			if offset.EpochOffset().Offset < 0 {
				fresh[partitionID{topic, number}] = true
			}
		}
	}
	choose := func(id partitionID, offset int64) {
		starts[id] = offset
		delete(fresh, id)
	}
	if len(fresh) > 0 && c.ensemble != nil && c.settings.Migrate {
		if err := c.ensemble.Read(ctx, func(tree zookeeper.Tree) error { return c.migrate(tree, fresh, choose) }); err != nil {
			return nil, fmt.Errorf("looking for Flume's offsets: %w; if there are none to take over, set migrateZookeeperOffsets = false", err)
		}
	}
	if len(fresh) > 0 && c.settings.Start == Latest {
		if err := m.findOffsets(ctx, fresh, latestOffset, choose); err != nil {
			return nil, fmt.Errorf("finding the latest offsets: %w", err)
		}
	}
	if len(fresh) > 0 && c.settings.Start == nowhere {
		return nil, fmt.Errorf("the group %s has no offset for %d partitions, and %sauto.offset.reset is none", c.settings.Group, len(fresh), consumerPrefix)
	} else if len(fresh) > 0 {
		c.setup.Log.Info("the group has no offset for some partitions, so they are read from their start", "group", c.settings.Group, "partitions", len(fresh))
	}
	for topic, partitions := range assignment {
		for number := range partitions {
			id := partitionID{topic, number}
			start, isChosen := starts[id]
			if isChosen {
				partitions[number] = partitions[number].At(start).WithEpoch(-1)
			}
			m.ledger.assign(id, partitions[number].EpochOffset().Offset, isChosen)
		}
	}
	c.setup.Health.Report(joining, nil)
	return assignment, nil
}

// migrate reads the offsets that Kafka's old consumer, and so Flume up to 1.6, kept in ZooKeeper.
func (c *Consumer) migrate(tree zookeeper.Tree, fresh map[partitionID]bool, choose func(partitionID, int64)) error {
	for id := range fresh {
		path := fmt.Sprintf("/consumers/%s/offsets/%s/%d", c.settings.Group, id.topic, id.number)
		data, err := tree.Get(path)
		if errors.Is(err, zookeeper.ErrNoNode) {
			continue
		} else if err != nil {
			return err
		}
		offset, err := strconv.ParseInt(strings.TrimSpace(string(data)), 10, 64)
		if err != nil {
			return fmt.Errorf("%s does not hold a number", path)
		} else if offset >= 0 {
			c.setup.Log.Info("took over an offset from ZooKeeper", "topic", id.topic, "partition", id.number, "offset", offset)
			choose(id, offset)
		}
	}
	return nil
}

// The times that stand for a partition's two ends.
const latestOffset, earliestOffset = -1, -2

func (m *Member) findOffsets(ctx context.Context, wanted map[partitionID]bool, timestamp int64, choose func(partitionID, int64)) error {
	request, byTopic := kmsg.NewPtrListOffsetsRequest(), map[string][]kmsg.ListOffsetsRequestTopicPartition{}
	if m.consumer.settings.Isolation == "read_committed" {
		request.IsolationLevel = 1
	}
	for id := range wanted {
		partition := kmsg.NewListOffsetsRequestTopicPartition()
		partition.Partition, partition.Timestamp = id.number, timestamp
		byTopic[id.topic] = append(byTopic[id.topic], partition)
	}
	for topic, partitions := range byTopic {
		request.Topics = append(request.Topics, kmsg.ListOffsetsRequestTopic{Topic: topic, Partitions: partitions})
	}
	answer, err := request.RequestWith(ctx, m.client)
	if err != nil {
		return err
	}
	for _, topic := range answer.Topics {
		for _, partition := range topic.Partitions {
			if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
				return err
			}
			choose(partitionID{topic.Topic, partition.Partition}, partition.Offset)
		}
	}
	return nil
}
