package metrics

import (
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/millrace/millrace/core/status"
)

// collector reads the agent at each scrape, so metrics add nothing to the data path.
type collector func() status.Agent

// Describe names no metrics, since a reload can change them.
func (collector) Describe(chan<- *prometheus.Desc) {}

func (current collector) Collect(out chan<- prometheus.Metric) {
	agent := current()
	s := series{out: out}
	s.with("agent", agent.Name).with("version", agent.Version).gauge("agent_info", "The agent's name and version.", 1)
	s.gauge("agent_start_time_seconds", "When the agent started, and its totals with it.", unixSeconds(agent.Started))
	s.gauge("agent_healthy", "1 if neither the agent nor any component has a problem.", oneIf(len(agent.Unhealthy()) == 0))
	s.gauge("agent_problems", "Problems of no one component, such as a refused reload.", float64(len(agent.Problems)))
	s.gauge("agent_stopping", "1 once the agent takes no more in.", oneIf(agent.Stopping))
	s.gauge("dead_letters_bytes", "The size of the dead letters that are kept.", float64(agent.DeadLetters.Bytes))
	s.gauge("dead_letters_max_bytes", "The size at which the store of dead letters is full.", float64(agent.DeadLetters.MaxBytes))

	swapped := map[string]time.Time{}
	for _, swap := range agent.Swaps {
		swapped[swap.Path] = swap.Time
	}
	for _, component := range agent.Components {
		s := s.with("component", component.Path).with("kind", component.Kind)
		s.component(component)
		if component.Backlog != nil {
			s.backlog(*component.Backlog, agent.Time)
		}
		if component.Transform != nil {
			s.transform(*component.Transform, swapped[component.Path])
		}
	}
}

func (s series) component(c status.Component) {
	s.with("name", c.Name).with("type", c.Type).with("group", c.Group).gauge("component_info", "A component's name, type and sink group.", 1)
	s.gauge("component_healthy", "1 if the component has no problem.", oneIf(len(c.Problems) == 0))
	s.counter("events_in_total", "Events that came in.", float64(c.In))
	s.counter("events_added_total", "Events made by splitting others, or kept by a channel from an earlier run.", float64(c.Added))
	s.counter("events_out_total", "Events that were passed on or delivered.", float64(c.Out))
	s.counter("events_filtered_total", "Events that the configuration let go.", float64(c.Filtered))
	s.counter("events_dead_lettered_total", "Events that became dead letters.", float64(c.DeadLettered))
	if c.Kind == status.Source || c.Kind == status.Sink {
		s.counter("batches_total", "Batches that a source sent or a sink delivered whole.", float64(c.Batches))
	}
	for name, total := range c.Counters {
		if own, ok := strings.CutPrefix(name, "guest_"); ok {
			// As a label, any name is valid and none can pass for another metric.
			s.with("counter", own).counter("transform_guest_total", "A counter that a transform keeps itself.", float64(total))
		} else {
			s.counter(c.Kind+"_"+name+"_total", "The "+c.Kind+"'s count of "+strings.ReplaceAll(name, "_", " ")+".", float64(total))
		}
	}
}

func (s series) backlog(b status.Backlog, now time.Time) {
	if b.Events >= 0 {
		s.gauge("channel_backlog_events", "Events that wait in the channel or are lent to a sink.", float64(b.Events))
	}
	if b.Bytes >= 0 {
		s.gauge("channel_backlog_bytes", "The room that the backlog takes.", float64(b.Bytes))
	}
	if b.Capacity > 0 {
		s.gauge("channel_capacity_events", "The most events that the channel holds.", float64(b.Capacity))
	}
	if bounded(b) {
		s.gauge("channel_fill_ratio", "How near the channel is to its nearest limit. At 1 its sources wait.", b.Fill)
	}
	if b.Events == 0 || b.Bytes == 0 || !b.Oldest.IsZero() {
		s.gauge("channel_oldest_event_age_seconds", "How long ago the oldest event of the backlog was taken in, or 0 without one.", b.Age(now).Seconds())
	}
}

func (s series) transform(t status.Transform, swapped time.Time) {
	s.with("module", t.Name).with("version", t.Version).with("sandboxed", strconv.FormatBool(t.Sandboxed)).
		gauge("transform_info", "The code that an interceptor runs.", 1)
	s.counter("transform_seconds_total", "Time spent in the transform.", t.Seconds)
	s.counter("transform_traps_total", "Events on which the transform crashed, or ran out of time or memory.", float64(t.Traps))
	if !swapped.IsZero() {
		s.gauge("transform_last_swap_time_seconds", "When the transform was last replaced while the agent ran.", unixSeconds(swapped))
	}
}

// series writes metrics that share labels.
type series struct {
	out            chan<- prometheus.Metric
	labels, values []string
}

func (s series) with(label, value string) series {
	n := len(s.labels)
	return series{s.out, append(s.labels[:n:n], label), append(s.values[:n:n], strings.ToValidUTF8(value, "\uFFFD"))}
}

func (s series) gauge(name, help string, value float64) {
	s.write(prometheus.GaugeValue, name, help, value)
}

func (s series) counter(name, help string, value float64) {
	s.write(prometheus.CounterValue, name, help, value)
}

func (s series) write(kind prometheus.ValueType, name, help string, value float64) {
	desc := prometheus.NewDesc("millrace_"+name, help, s.labels, nil)
	metric, err := prometheus.NewConstMetric(desc, kind, value, s.values...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	s.out <- metric
}

func unixSeconds(t time.Time) float64 { return float64(t.UnixMilli()) / 1000 }

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
