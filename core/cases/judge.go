package cases

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// maxDifferences is how many are explained for one case.
	maxDifferences = 10
	// lookAhead is how many missing or extra events in a row are told from changed ones.
	lookAhead = 8
)

// happened is an event, with the line of the input that it came of.
type happened struct {
	Result
	line int
}

// difference pairs an event with what was expected in its place. Either may be nil.
type difference struct {
	list string
	want *expected
	got  *happened
}

// Judge compares what came of each input with what the case expects. It returns the lines that
// explain the differences, and none if the case has passed. Hide takes secrets out of a value.
func (c *Case) Judge(results [][]Result, hide func(string) string) (lines []string) {
	var out, failed, dropped []happened
	for i, input := range c.In {
		before := len(out) + len(failed)
		for _, result := range results[i] {
			switch {
			case result.Interceptor != "":
				failed = append(failed, happened{result, input.line})
			case len(result.Channels) > 0:
				out = append(out, happened{result, input.line})
			}
		}
		if len(out)+len(failed) == before {
			dropped = append(dropped, happened{Result{Body: input.Body, Headers: input.Headers}, input.line})
		}
	}
	differences := slices.Concat(c.align("out", c.out, out), c.align("failed", c.failed, failed))
	// What was dropped is also what explains a missing event.
	if c.listsDropped || len(out) < len(c.out) || len(failed) < len(c.failed) {
		differences = append(differences, c.align("dropped", c.dropped, dropped)...)
	}
	for i, d := range differences {
		if i == maxDifferences {
			return append(lines, fmt.Sprintf("and %d more", len(differences)-i))
		}
		lines = append(lines, c.explain(painter{hide}, d)...)
	}
	return lines
}

// align pairs the two lists in order, so that one missing event does not fault all that follow.
func (c *Case) align(list string, want []*expected, got []happened) (differences []difference) {
	for len(want) > 0 || len(got) > 0 {
		wanted, came := c.nextAgreement(want, got)
		for i := range max(wanted, came) {
			d := difference{list: list}
			if i < wanted {
				d.want = want[i]
			}
			if i < came {
				d.got = &got[i]
			}
			differences = append(differences, d)
		}
		if wanted+came == 0 {
			wanted, came = 1, 1
		}
		want, got = want[wanted:], got[came:]
	}
	return differences
}

// nextAgreement says how many of each list come before the nearest pair that agrees.
func (c *Case) nextAgreement(want []*expected, got []happened) (wanted, came int) {
	for distance := range lookAhead + 1 {
		for i := range distance + 1 {
			if j := distance - i; i < len(want) && j < len(got) && len(c.faults(want[i], got[j].Result)) == 0 {
				return i, j
			}
		}
	}
	return min(1, len(want)), min(1, len(got))
}

// part is one thing about an event. Want is nil if it is not expected, and got if it is absent.
type part struct {
	name string
	want matcher
	got  *string
}

// parts lists what want checks, or with all set, the whole event. Got may be nil.
func (c *Case) parts(want *expected, got *Result, all bool) (parts []part) {
	came := cmp.Or(got, new(Result))
	add := func(name string, want matcher, value string, isPresent bool) {
		p := part{name: name, want: want}
		if isPresent {
			p.got = &value
		}
		if want != nil || all && isPresent {
			parts = append(parts, p)
		}
	}
	add("body", want.body, came.Body, got != nil)
	names := slices.Collect(maps.Keys(want.headers))
	for name := range came.Headers {
		if want.headers[name] == nil && (all || want.headers != nil && !slices.Contains(c.ignoredHeaders, name)) {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	for _, name := range names {
		p := part{name: "header " + name, want: want.headers[name]}
		if value, isPresent := came.Headers[name]; isPresent {
			p.got = &value
		}
		parts = append(parts, p)
	}
	var channels matcher
	if want.channels != nil {
		channels = exactly(sorted(want.channels))
	}
	add("channels", channels, sorted(came.Channels), len(came.Channels) > 0)
	add("at", want.interceptor, came.Interceptor, came.Interceptor != "")
	add("reason", want.reason, came.Reason, came.Interceptor != "")
	return parts
}

func sorted(names []string) string { return strings.Join(slices.Sorted(slices.Values(names)), " ") }

func (c *Case) faults(want *expected, got Result) []part {
	return slices.DeleteFunc(c.parts(want, &got, false), func(p part) bool {
		return p.want != nil && p.got != nil && p.want.accepts(*p.got)
	})
}

func (c *Case) explain(paint painter, d difference) []string {
	var lines []string
	var parts []part
	head := func(line int, format string, args ...any) {
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", c.File, line, d.list, fmt.Sprintf(format, args...)))
	}
	switch {
	case d.got == nil:
		head(d.want.line, "expected, but missing")
		parts = c.parts(d.want, nil, false)
	case d.want == nil:
		head(d.got.line, "not expected, but came of this input")
		parts = c.parts(new(expected), &d.got.Result, true)
	default:
		head(d.want.line, "the event from line %d differs", d.got.line)
		parts = c.faults(d.want, d.got.Result)
	}
	for _, p := range parts {
		name := paint.value(p.name)
		switch {
		case p.got == nil:
			lines = append(lines, "  - "+name+": "+p.want.describe(paint))
		case p.want == nil:
			lines = append(lines, "  + "+name+": "+paint.value(*p.got))
		default:
			lines = append(lines, "    "+name+":")
			for _, line := range p.want.explain(paint, *p.got) {
				lines = append(lines, "    "+line)
			}
		}
	}
	return lines
}
