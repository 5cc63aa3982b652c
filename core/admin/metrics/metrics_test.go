package metrics

import (
	"encoding/json"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/client_golang/prometheus/testutil/promlint"

	"github.com/millrace/millrace/core/status"
)

func example() status.Agent {
	started := time.UnixMilli(1_700_000_000_000)
	now, trouble := started.Add(time.Minute), []status.Problem{{Activity: "reading confidential.log", Reason: "confidential"}}
	const i1 = "a1.sources.r1.interceptors.i1"
	return status.Agent{
		Name: "a1", Version: "1.0", Started: started, Time: now, Problems: trouble,
		DeadLetters: status.DeadLetters{Bytes: 10, MaxBytes: 1000},
		Swaps:       []status.Swap{{Path: i1, Time: started}, {Path: i1, Time: now}},
		Components: []status.Component{
			{Path: "a1.sources.r1", Name: "r1", Kind: status.Source, Events: status.Events{In: 100, Out: 99, DeadLettered: 1}, Batches: 4},
			{
				Path: i1, Name: "i1", Kind: status.Interceptor, Events: status.Events{In: 99, Added: 2, Out: 90, Filtered: 11},
				Counters:  map[string]int64{"failed": 1, "guest_failed": 2, "guest_a\"} 1\nb": 3, "guest_\xff": 4},
				Transform: &status.Transform{Module: status.Module{Name: "mask", Version: "abc", Sandboxed: true}, Seconds: 0.5, Traps: 1},
			},
			{
				Path: "a1.channels.c1", Name: "c1", Kind: status.Channel, Feeds: []string{"a1.sinks.k1"}, Events: status.Events{In: 90, Out: 40},
				Backlog: &status.Backlog{Events: 50, Bytes: 500, Capacity: 100, Fill: 0.5, Oldest: now.Add(-30 * time.Second)},
			},
			{Path: "a1.channels.far", Name: "far", Kind: status.Channel, Backlog: &status.Backlog{Events: -1, Bytes: -1}},
			{
				Path: "a1.sinks.k1", Name: "k1", Kind: status.Sink, Events: status.Events{In: 40, Out: 40}, Batches: 2, Problems: trouble,
				Counters: map[string]int64{"attempted": 140, "failed_deliveries": 2},
			},
		},
	}
}

func get(t *testing.T, accept string) *httptest.ResponseRecorder {
	t.Helper()
	request, response := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/metrics", nil), httptest.NewRecorder()
	request.Header.Set("Accept", accept)
	Handler(example).ServeHTTP(response, request)
	if body := response.Body.String(); response.Code != http.StatusOK || strings.Contains(body, "confidential") {
		t.Fatalf("the answer is %d, or holds a reason:\n%s", response.Code, body)
	}
	return response
}

func TestOnlyAClientThatAsksGetsPrometheusText(t *testing.T) {
	for accept, want := range map[string]string{
		"":                                  "application/json",
		"*/*":                               "application/json",
		"application/json, text/plain, */*": "application/json",
		"text/html,application/xml;q=0.9,*/*;q=0.8": "application/json",
		"text/plain": "text/plain",
		"application/openmetrics-text;version=1.0.0;q=0.5,text/plain;version=0.0.4;q=0.3,*/*;q=0.2": "text/plain",
	} {
		if got := get(t, accept).Header().Get("Content-Type"); !strings.HasPrefix(got, want) {
			t.Errorf("Accept: %s gets %s, want %s", accept, got, want)
		}
	}
}

func TestFlumesCountersAreStringsAndLeaveOutWhatIsNotKnown(t *testing.T) {
	var got map[string]map[string]string
	if err := json.Unmarshal(get(t, "").Body.Bytes(), &got); err != nil || len(got) != 4 {
		t.Fatalf("got %v, %v", got, err)
	}
	for name, pairs := range map[string]string{
		"SOURCE.r1":   "EventReceivedCount=100 EventAcceptedCount=99 AppendBatchReceivedCount=4 AppendBatchAcceptedCount=4 AppendReceivedCount=0 AppendAcceptedCount=0",
		"CHANNEL.c1":  "EventPutAttemptCount=90 EventPutSuccessCount=90 EventTakeAttemptCount=140 EventTakeSuccessCount=40 Unhealthy=0 ChannelSize=50 ChannelCapacity=100 ChannelFillPercentage=50.0",
		"CHANNEL.far": "EventPutAttemptCount=0 EventPutSuccessCount=0 EventTakeAttemptCount=0 EventTakeSuccessCount=0 Unhealthy=0",
		"SINK.k1":     "EventDrainAttemptCount=140 EventDrainSuccessCount=40 BatchCompleteCount=2 EventWriteFail=2",
	} {
		kind, _, _ := strings.Cut(name, ".")
		want := map[string]string{"Type": kind, "StartTime": "1700000000000", "StopTime": "0"}
		for pair := range strings.FieldsSeq(pairs) {
			key, value, _ := strings.Cut(pair, "=")
			want[key] = value
		}
		if !maps.Equal(got[name], want) {
			t.Errorf("%s is\n%v, want\n%v", name, got[name], want)
		}
	}
}

func TestPrometheusGetsEveryFigure(t *testing.T) {
	text := get(t, "text/plain").Body.String()
	const i1, c1 = `component="a1.sources.r1.interceptors.i1",`, `{component="a1.channels.c1",kind="channel"} `
	for _, line := range []string{
		`agent_info{agent="a1",version="1.0"} 1`, `agent_healthy 0`, `agent_problems 1`, `dead_letters_bytes 10`,
		`events_added_total{` + i1 + `kind="interceptor"} 2`,
		`events_filtered_total{` + i1 + `kind="interceptor"} 11`,
		`interceptor_failed_total{` + i1 + `kind="interceptor"} 1`,
		`transform_guest_total{` + i1 + `counter="failed",kind="interceptor"} 2`,
		`transform_guest_total{` + i1 + `counter="a\"} 1\nb",kind="interceptor"} 3`,
		`transform_guest_total{` + i1 + "counter=\"\uFFFD\",kind=\"interceptor\"} 4",
		`transform_info{` + i1 + `kind="interceptor",module="mask",sandboxed="true",version="abc"} 1`,
		`transform_traps_total{` + i1 + `kind="interceptor"} 1`,
		`transform_last_swap_time_seconds{` + i1 + `kind="interceptor"} 1.70000006e+09`,
		`channel_backlog_events` + c1 + `50`, `channel_fill_ratio` + c1 + `0.5`, `channel_oldest_event_age_seconds` + c1 + `30`,
		`component_healthy{component="a1.sinks.k1",kind="sink"} 0`,
		`sink_failed_deliveries_total{component="a1.sinks.k1",kind="sink"} 2`,
	} {
		if !strings.Contains(text, "\nmillrace_"+line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
	if unknown := regexp.MustCompile(`millrace_channel_.*far.*`).FindString(text); unknown != "" {
		t.Errorf("a channel that cannot tell has %s", unknown)
	}
	if problems, err := promlint.New(strings.NewReader(text)).Lint(); err != nil || len(problems) > 0 {
		t.Errorf("promlint says %v, %v", problems, err)
	}
}

func TestTheManualNamesExactlyTheMetricsThatExist(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/monitoring.md")
	if err != nil {
		t.Fatal(err)
	}
	names := func(text string) map[string]bool {
		found := map[string]bool{}
		for _, name := range regexp.MustCompile(`millrace_[a-z_]+`).FindAllString(text, -1) {
			found[name] = true
		}
		return found
	}
	served, documented := names(get(t, "text/plain").Body.String()), names(string(manual))
	for name := range served {
		if !documented[name] {
			t.Errorf("docs/monitoring.md lacks %s", name)
		}
		delete(documented, name)
	}
	if len(documented) > 0 {
		t.Errorf("docs/monitoring.md names what is not served: %v", documented)
	}
}
