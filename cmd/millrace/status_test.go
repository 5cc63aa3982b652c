package main

import (
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/core/status"
)

// quietAgent has the components r1, r1.i1, c1 and k1, in that order.
func quietAgent(second int64) status.Agent {
	return status.Agent{Name: "a1", Started: time.Unix(0, 0), Time: time.Unix(second, 0), Components: []status.Component{
		{Path: "a1.sources.r1", Name: "r1", Kind: status.Source},
		{Path: "a1.sources.r1.interceptors.i1", Name: "i1", Kind: status.Interceptor},
		{Path: "a1.channels.c1", Name: "c1", Kind: status.Channel, Feeds: []string{"a1.sinks.k1"}, Backlog: new(status.Backlog)},
		{Path: "a1.sinks.k1", Name: "k1", Kind: status.Sink},
	}}
}

func TestTheVerdictFollowsFromTwoReadings(t *testing.T) {
	trouble := []status.Problem{{Activity: "delivery", Reason: "no\x1b[2J\nway"}}
	const r1, i1, c1, k1 = 0, 1, 2, 3
	for want, change := range map[string]func(*status.Agent, []status.Component){
		"idle: ":                        func(*status.Agent, []status.Component) {},
		"stopping: ":                    func(a *status.Agent, _ []status.Component) { a.Stopping = true },
		"flowing: 5,000 in and 1 out":   func(_ *status.Agent, c []status.Component) { c[r1].In, c[k1].Out = 50_000, 1 },
		"flowing: 0 in and 2 out":       func(_ *status.Agent, c []status.Component) { c[c1].In, c[c1].Feeds = 20, nil },
		"waiting: ":                     func(_ *status.Agent, c []status.Component) { c[c1].Backlog.Events = 1 },
		"dropping: ":                    func(_ *status.Agent, c []status.Component) { c[r1].In, c[i1].Filtered = 9, 9 },
		"r1.i1 has filtered 1,000 even": func(_ *status.Agent, c []status.Component) { c[i1].Filtered = 1000 },
		"r1.i1 makes dead letters, 3 a": func(_ *status.Agent, c []status.Component) { c[i1].DeadLettered = 30 },
		"unhealthy: 0 in and 1 out":     func(a *status.Agent, c []status.Component) { a.Problems, c[k1].Out = trouble, 10 },
		"idle: nothing comes in":        func(a *status.Agent, c []status.Component) { a.Started, c[k1].Out = time.Unix(5, 0), 10 },
		"blocked: events wait, and none is delivered\n  k1: delivery fails: no\\x1b[2J\\nway\n": func(_ *status.Agent, c []status.Component) {
			c[c1].Backlog.Events, c[k1].Problems = 1, trouble
		},
	} {
		now := quietAgent(10)
		change(&now, now.Components)
		var text strings.Builder
		if assess(quietAgent(0), now).print(&text); !strings.Contains(text.String(), want) {
			t.Errorf("want %q in\n%s", want, &text)
		}
	}
}

func TestAComponentIsFoundByAnyNameThatOnlyItHas(t *testing.T) {
	agent := quietAgent(0)
	agent.Components = append(agent.Components,
		status.Component{Path: "a1.sources.r2.interceptors.i1", Name: "i1"},
		status.Component{Path: "a1.sources.r2.interceptors.k1", Name: "k1"},
		status.Component{Path: "a1.sources.r2.interceptors.mask", Name: "mask"},
		status.Component{Path: "a1.sinks.c1", Name: "c1"})
	for name, want := range map[string]string{
		"a1.sinks.c1": "a1.sinks.c1",
		"channels.c1": "a1.channels.c1",
		"k1":          "a1.sinks.k1",
		"r2.i1":       "a1.sources.r2.interceptors.i1",
		"mask":        "a1.sources.r2.interceptors.mask",
		"i1":          `several components are named "i1"`,
		"c1":          `several components are named "c1"`,
		"maks":        `a1 has no component "maks"; did you mean "mask"?`,
		"":            `a1 has no component ""`,
	} {
		found, err := findComponent(agent, name)
		if found.Path != want && (err == nil || !strings.HasPrefix(err.Error(), want)) {
			t.Errorf("%q finds %q, %v; want %s", name, found.Path, err, want)
		}
	}
}
