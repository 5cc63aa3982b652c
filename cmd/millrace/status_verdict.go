package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/core/status"
)

// assessment is what two readings of an agent come to.
type assessment struct {
	Verdict string `json:"verdict"`
	Summary string `json:"summary"`
	// Reasons are the problems, and then whatever else keeps events from their destination.
	Reasons []string `json:"reasons"`
	// Rates are by path.
	Rates map[string]rates `json:"rates,omitempty"`
	// Agent is the later reading, and nil if there was no answer.
	*status.Agent
}

// rates are in events a second.
type rates struct {
	In           float64 `json:"in"`
	Out          float64 `json:"out"`
	Filtered     float64 `json:"filtered"`
	DeadLettered float64 `json:"deadLettered"`
}

func withoutAnswer(err error) assessment {
	a := assessment{Verdict: "unreachable", Summary: err.Error(), Reasons: []string{}}
	if errors.Is(err, errStopped) {
		a.Verdict = "stopped"
	}
	return a
}

func assess(before, now status.Agent) assessment {
	a := assessment{Agent: &now, Rates: ratesBetween(before, now), Reasons: []string{}}
	a.noteProblems(now.Name, now.Problems)
	for _, c := range now.Components {
		a.noteProblems(shortName(now.Name, c), c.Problems)
	}
	for _, c := range now.Components {
		a.noteHoldUps(c)
	}
	if store := now.DeadLetters; store.Letters != 0 {
		kept := "dead letters"
		if store.Letters > 0 {
			kept = countedLarge(store.Letters, "dead letter")
		}
		a.note(`the agent keeps %s, in %s of %s; "millrace dead-letters list" tells why`, kept, humanize.IBytes(uint64(store.Bytes)), humanize.IBytes(uint64(store.MaxBytes)))
	}
	a.Verdict, a.Summary = a.judge()
	return a
}

// ratesBetween leaves out what the earlier reading does not have.
func ratesBetween(before, now status.Agent) map[string]rates {
	all, earlier := map[string]rates{}, map[string]status.Events{}
	seconds := now.Time.Sub(before.Time).Seconds()
	if seconds <= 0 || !before.Started.Equal(now.Started) {
		return all
	}
	for _, c := range before.Components {
		earlier[c.Path] = c.Events
	}
	rate := func(from, to int64) float64 { return float64(to-from) / seconds }
	for _, c := range now.Components {
		if was, ok := earlier[c.Path]; ok {
			all[c.Path] = rates{rate(was.In, c.In), rate(was.Out, c.Out), rate(was.Filtered, c.Filtered), rate(was.DeadLettered, c.DeadLettered)}
		}
	}
	return all
}

func (a *assessment) note(format string, args ...any) {
	a.Reasons = append(a.Reasons, fmt.Sprintf(format, args...))
}

func (a *assessment) noteProblems(name string, problems []status.Problem) {
	for _, problem := range problems {
		a.note("%s: %s fails: %s", name, problem.Activity, problem.Reason)
	}
}

// noteHoldUps tells of what is no fault, and still keeps events from arriving.
func (a *assessment) noteHoldUps(c status.Component) {
	name, rate := shortName(a.Name, c), a.Rates[c.Path]
	if c.Pause != nil {
		a.note("%s %s", name, c.Pause.Reason)
	}
	if c.Backlog != nil && c.Backlog.Fill >= 1 {
		a.note("%s is full, and takes more only as its sinks deliver", name)
	}
	if c.Out == 0 && c.Filtered > 0 {
		a.note("%s has filtered %s and passed none on", name, countedLarge(c.Filtered, "event"))
	} else if rate.Out == 0 && rate.Filtered > 0 {
		a.note("%s filters %s a second and passes none on", name, roundRate(rate.Filtered))
	}
	if rate.DeadLettered > 0 {
		a.note("%s makes dead letters, %s a second", name, roundRate(rate.DeadLettered))
	}
}

func (a *assessment) judge() (verdict, summary string) {
	var in, out, lost float64
	var held bool
	for _, c := range a.Components {
		rate := a.Rates[c.Path]
		lost += rate.Filtered + rate.DeadLettered
		switch {
		case c.Kind == status.Source:
			in += rate.In
		case c.Kind == status.Sink:
			out += rate.Out
		case c.Kind == status.Channel && len(c.Feeds) == 0:
			// The sinks are other agents', so the channel is this one's destination.
			out += rate.In
		case c.Backlog != nil:
			held = held || c.Backlog.Events > 0 || c.Backlog.Bytes > 0
		}
	}
	summary = fmt.Sprintf("%s in and %s out, in events a second", roundRate(in), roundRate(out))
	switch unhealthy := len(a.Unhealthy()) > 0; {
	case a.Stopping:
		return "stopping", summary
	case unhealthy && held && out == 0:
		return "blocked", "events wait, and none is delivered"
	case unhealthy:
		return "unhealthy", summary
	case out > 0:
		return "flowing", summary
	case lost > 0:
		return "dropping", "events are filtered or become dead letters, and none is delivered"
	case held || in > 0:
		return "waiting", "no sink finished a batch in this second, and none reports a fault"
	}
	return "idle", "nothing comes in, and nothing waits"
}

// shortName is a path without its fixed parts, such as "k1" or "r1.i1".
func shortName(agent string, c status.Component) string {
	_, name, _ := strings.Cut(strings.TrimPrefix(c.Path, agent+"."), ".")
	return strings.Replace(name, ".interceptors.", ".", 1)
}

// roundRate never shows a trickle as 0.
func roundRate(rate float64) string {
	if rate > 0 {
		rate = max(1, rate+0.5)
	}
	return humanize.Comma(int64(rate))
}

func countedLarge(n int64, noun string) string {
	return strings.Replace(counted(int(n), noun), fmt.Sprint(n), humanize.Comma(n), 1)
}
