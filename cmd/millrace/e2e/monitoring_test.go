package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/status"
)

// branchingFlow filters, splits and fails events, and sends the rest to a memory and a file
// channel. Those that begin with "m" go only to the first.
const branchingFlow = textFlow + `a1.channels = c1 c2
a1.sinks = k1 k2
a1.sources.r1.channels = c1 c2
a1.sources.r1.interceptors = quiet split route
a1.sources.r1.interceptors.quiet.type = regex_filter
a1.sources.r1.interceptors.quiet.regex = ^debug
a1.sources.r1.interceptors.quiet.excludeEvents = true
a1.sources.r1.interceptors.split.type = script
a1.sources.r1.interceptors.split.file = split.star
a1.sources.r1.interceptors.route.type = route
a1.sources.r1.interceptors.route.rules = m
a1.sources.r1.interceptors.route.rules.m.regex = ^m
a1.sources.r1.selector.type = multiplexing
a1.sources.r1.selector.header = route
a1.sources.r1.selector.mapping.m = c1
a1.sources.r1.selector.default = c1 c2
a1.channels.c1.capacity = 1000
a1.channels.c2.type = file
a1.channels.c2.minimumRequiredSpace = 1
a1.sinks.k2.type = file_roll
a1.sinks.k2.sink.directory = @DIR@/out/k2
a1.sinks.k2.channel = c2
`

const splitScript = `def process(event):
    if event.body.startswith("bad"):
        fail("confidential " + event.body)
    if event.body.startswith("three"):
        count("splits")
        event.emit("second")
        event.emit("third")
`

// branchingInput comes to 7 + 3×4 events for both channels, and 6 more for c1.
var branchingInput = numbered("plain", 7) + numbered("debug", 5) + numbered("three", 4) + numbered("bad", 3) + numbered("m", 6)

func withBranchingFlow(t *testing.T) *workspace {
	w := newWorkspace(t)
	w.write("a.conf", branchingFlow)
	w.write("split.star", splitScript)
	w.warm("check", "-f", "a.conf")
	return w
}

// startMonitored serves Flume's monitoring port on @PORT9@.
func (w *workspace) startMonitored() *agent {
	return w.start("agent", "-f", "a.conf", "-Dflume.monitoring.type=http", "-Dflume.monitoring.bind=127.0.0.1", "-Dflume.monitoring.port=@PORT9@")
}

func (w *workspace) scrape(path, accept string) (code int, body string) {
	w.t.Helper()
	request, err := http.NewRequestWithContext(w.t.Context(), http.MethodGet, "http://"+w.address("@PORT9@")+path, nil)
	must(w.t, err)
	request.Header.Set("Accept", accept)
	response, err := http.DefaultClient.Do(request)
	must(w.t, err)
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	must(w.t, err)
	return response.StatusCode, string(content)
}

func (w *workspace) awaitMetrics(a *agent, lines ...string) (text string) {
	w.t.Helper()
	for _, line := range lines {
		if !a.eventually(func() bool {
			_, text = w.scrape("/metrics", "text/plain")
			return strings.Contains(text, "\nmillrace_"+line+"\n")
		}) {
			w.t.Fatalf("the metrics lack %s:\n%s", line, text)
		}
	}
	return text
}

// shownStatus is a line of "status --json".
type shownStatus struct {
	Verdict string
	Reasons []string
	Rates   map[string]struct{ In, Out float64 }
	status.Agent
}

func (w *workspace) status() (shown shownStatus) {
	w.t.Helper()
	must(w.t, json.Unmarshal([]byte(w.run("status", "--json").stdout), &shown))
	return shown
}

// awaitFigures waits for all components' totals, each as "name in+added=out+filtered+dead+backlog".
func (w *workspace) awaitFigures(a *agent, want ...string) {
	w.t.Helper()
	var shown shownStatus
	var got []string
	if !a.eventually(func() bool {
		shown, got = w.status(), nil
		for _, c := range shown.Components {
			got = append(got, fmt.Sprintf("%s %d+%d=%d+%d+%d+%d", c.Path[strings.LastIndex(c.Path, ".")+1:], c.In, c.Added, c.Out, c.Filtered, c.DeadLettered, heldBy(c)))
		}
		return strings.Join(got, ", ") == strings.Join(want, ", ")
	}) {
		w.t.Fatalf("the figures are\n%q, want\n%q", got, want)
	}
	for _, c := range shown.Components {
		if c.In+c.Added != c.Out+c.Filtered+c.DeadLettered+heldBy(c) {
			w.t.Errorf("the figures of %s do not add up: %+v", c.Path, c.Events)
		}
	}
}

func heldBy(c status.Component) int64 {
	if c.Backlog == nil {
		return 0
	}
	return c.Backlog.Events
}

func TestTheFiguresAddUpAcrossARestart(t *testing.T) {
	t.Parallel()
	w := withBranchingFlow(t)
	unblock := w.blockOutput()
	upstream := []string{"r1 25+0=25+0+0+0", "quiet 25+0=20+5+0+0", "split 20+8=25+0+3+0", "route 25+0=25+0+0+0", "selector 25+0=25+0+0+0"}
	a := w.startMonitored()
	w.sendTCP("@PORT@", branchingInput)
	w.awaitFigures(a, append(upstream, "c1 25+0=0+0+0+25", "c2 19+0=0+0+0+19", "k1 0+0=0+0+0+0", "k2 0+0=0+0+0+0")...)
	a.hurry()

	a = w.startMonitored()
	w.awaitMetrics(a,
		`channel_backlog_events{component="a1.channels.c1",kind="channel"} 25`,
		`channel_backlog_events{component="a1.channels.c2",kind="channel"} 19`)
	w.sendTCP("@PORT@", branchingInput)
	unblock()
	w.awaitFigures(a, append(upstream, "c1 25+25=50+0+0+0", "c2 19+19=38+0+0+0", "k1 50+0=50+0+0+0", "k2 38+0=38+0+0+0")...)
	a.stop()
	if lines := strings.Count(w.contents("out/k2/*"), "\n"); lines != 38 {
		t.Errorf("k2 counted 38 events, and wrote %d", lines)
	}
}

func TestASinksDeadLettersAreCountedOnceAndOutlastARestart(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	picky := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.HasPrefix(string(body), "bad") {
			w.WriteHeader(http.StatusBadRequest)
		}
	}))
	defer picky.Close()
	w.write("a.conf", textFlow+"a1.sinks.k1.type = http\na1.sinks.k1.endpoint = "+picky.URL+"\n")
	a := w.startMonitored()
	w.sendTCP("@PORT@", "a\nbad\nb\nc\nbad too\n")
	w.awaitFigures(a, "r1 5+0=5+0+0+0", "c1 5+0=5+0+0+0", "k1 5+0=3+0+2+0")
	w.awaitMetrics(a, `events_dead_lettered_total{component="a1.sinks.k1",kind="sink"} 2`)
	a.stop()

	a = w.startMonitored()
	w.expect(0, "status", "the agent keeps 2 dead letters, in ")
	w.expect(0, "dead-letters replay")
	w.awaitFigures(a, "r1 0+0=0+0+0+0", "c1 2+0=2+0+0+0", "k1 2+0=0+0+2+0")
	a.await("the letters to be counted once", func() bool { return w.status().DeadLetters.Letters == 2 })
	a.stop()
}

func TestTheMonitoringPortGivesBothFormsAndNoEventText(t *testing.T) {
	t.Parallel()
	w := withBranchingFlow(t)
	unblock := w.blockOutput()
	a := w.startMonitored()
	w.sendTCP("@PORT@", branchingInput)
	const split = `{component="a1.sources.r1.interceptors.split",`
	text := w.awaitMetrics(a,
		`agent_healthy 0`,
		`component_healthy{component="a1.sinks.k1",kind="sink"} 0`,
		`channel_fill_ratio{component="a1.channels.c1",kind="channel"} 0.025`,
		`events_dead_lettered_total`+split+`kind="interceptor"} 3`,
		`transform_guest_total`+split+`counter="splits",kind="interceptor"} 4`)
	for _, positive := range []string{`oldest_event_age_seconds\S+c2`, `transform_seconds_total\S+split`, `failed_deliveries_total\S+k1`, `go_goroutines`} {
		a.await(positive+" in the metrics", func() bool {
			_, now := w.scrape("/metrics", "text/plain")
			return regexp.MustCompile(positive + `\S* [\d.]*[1-9]`).MatchString(now)
		})
	}
	code, health := w.scrape("/healthz", "*/*")
	if code != http.StatusServiceUnavailable || !strings.Contains(health, "a1.sinks.k1") {
		t.Errorf("with a blocked sink, /healthz is %d %s", code, health)
	}
	if ready, _ := w.scrape("/readyz", "*/*"); ready != http.StatusOK {
		t.Errorf("with a blocked sink, /readyz is %d", ready)
	}
	_, flume := w.scrape("/metrics", "*/*")
	if all := text + health + flume; strings.Contains(all, "confidential") || strings.Contains(all, w.dir) {
		t.Errorf("an event or a reason is served without a token:\n%s", all)
	}

	unblock()
	w.awaitMetrics(a, `events_out_total{component="a1.sinks.k1",kind="sink"} 25`, `channel_backlog_events{component="a1.channels.c1",kind="channel"} 0`, `agent_healthy 1`)
	var counters map[string]map[string]string
	_, flume = w.scrape("/metrics", "*/*")
	must(t, json.Unmarshal([]byte(flume), &counters))
	source, channel, sink := counters["SOURCE.r1"], counters["CHANNEL.c1"], counters["SINK.k1"]
	got := fmt.Sprint([]string{source["EventAcceptedCount"], channel["EventPutSuccessCount"], channel["ChannelCapacity"], channel["ChannelFillPercentage"], sink["EventDrainSuccessCount"]})
	if got != "[25 25 1000 0.0 25]" || sink["EventWriteFail"] == "0" || len(counters) != 5 {
		t.Errorf("Flume's counters are %s", flume)
	}
	a.stop()
}
