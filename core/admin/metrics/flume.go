package metrics

import (
	"slices"
	"strconv"
	"strings"

	"github.com/millrace/millrace/core/status"
)

// flumeCounters gives the agent's figures under Flume's names. What the agent does not
// count, such as connections, is left out: a constant zero would silence an alert on it.
func flumeCounters(agent status.Agent) map[string]map[string]string {
	all := map[string]map[string]string{}
	for _, component := range agent.Components {
		var counts map[string]int64
		switch component.Kind {
		case status.Source:
			counts = sourceCounts(component)
		case status.Channel:
			counts = channelCounts(component, agent.Components)
		case status.Sink:
			counts = sinkCounts(component)
		default:
			continue
		}
		kind := strings.ToUpper(component.Kind)
		values := map[string]string{"Type": kind, "StartTime": strconv.FormatInt(agent.Started.UnixMilli(), 10), "StopTime": "0"}
		for name, count := range counts {
			values[name] = strconv.FormatInt(count, 10)
		}
		if backlog := component.Backlog; backlog != nil && bounded(*backlog) {
			values["ChannelFillPercentage"] = decimal(100 * backlog.Fill)
		}
		all[kind+"."+component.Name] = values
	}
	return all
}

func sourceCounts(source status.Component) map[string]int64 {
	return map[string]int64{
		"EventReceivedCount":       source.In,
		"EventAcceptedCount":       source.Out,
		"AppendBatchReceivedCount": source.Batches,
		"AppendBatchAcceptedCount": source.Batches,
		// These count events that come outside a batch, and none does.
		"AppendReceivedCount": 0,
		"AppendAcceptedCount": 0,
	}
}

func channelCounts(channel status.Component, components []status.Component) map[string]int64 {
	counts := map[string]int64{
		// A put into a full channel waits, where Flume's fails and is tried again.
		"EventPutAttemptCount":  channel.In,
		"EventPutSuccessCount":  channel.In,
		"EventTakeAttemptCount": 0,
		"EventTakeSuccessCount": channel.Out,
		"Unhealthy":             int64(min(1, len(channel.Problems))),
	}
	for _, sink := range components {
		if slices.Contains(channel.Feeds, sink.Path) {
			counts["EventTakeAttemptCount"] += sink.Counters["attempted"]
		}
	}
	if backlog := channel.Backlog; backlog != nil {
		if backlog.Events >= 0 {
			counts["ChannelSize"] = backlog.Events
		}
		if backlog.Capacity > 0 {
			counts["ChannelCapacity"] = backlog.Capacity
		}
	}
	return counts
}

func sinkCounts(sink status.Component) map[string]int64 {
	counts := map[string]int64{
		"EventDrainAttemptCount": sink.Counters["attempted"],
		"EventDrainSuccessCount": sink.Out,
		"BatchCompleteCount":     sink.Batches,
		"EventWriteFail":         sink.Counters["failed_deliveries"],
	}
	if opened, isCounted := sink.Counters["connections_opened"]; isCounted {
		counts["ConnectionCreatedCount"] = opened
	}
	return counts
}

// bounded says whether a channel's fill means anything.
func bounded(backlog status.Backlog) bool { return backlog.Capacity > 0 || backlog.Bytes >= 0 }

// decimal always has a point, as Java's doubles do: some readers choose a column's type by it.
func decimal(value float64) string {
	text := strconv.FormatFloat(value, 'f', -1, 64)
	if !strings.Contains(text, ".") {
		text += ".0"
	}
	return text
}
