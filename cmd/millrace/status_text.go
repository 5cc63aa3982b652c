package main

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/millrace/millrace/core/status"
)

// print ends with the verdict, so that a long flow does not scroll it away.
func (a assessment) print(out io.Writer) {
	if a.Agent != nil {
		fmt.Fprintf(out, "%s, up %v, millrace %s\n\n", printable(a.Name), a.Time.Sub(a.Started).Round(time.Second), printable(a.Version))
		rows := [][]string{{"COMPONENT", "TYPE", "IN/S", "OUT/S", "IN", "OUT", "FILTERED", "DEAD", ""}}
		for _, c := range a.Components {
			rate := a.Rates[c.Path]
			rows = append(rows, []string{
				printable(shortName(a.Name, c)), printable(c.Type) + " " + c.Kind, roundRate(rate.In), roundRate(rate.Out),
				humanize.Comma(c.In), humanize.Comma(c.Out), humanize.Comma(c.Filtered), humanize.Comma(c.DeadLettered), remarks(c, a.Time),
			})
		}
		printFigures(out, rows)
		fmt.Fprintln(out)
	}
	fmt.Fprintf(out, "%s: %s\n", a.Verdict, printable(a.Summary))
	for _, reason := range a.Reasons {
		fmt.Fprintln(out, " ", printable(reason))
	}
}

// printFigures aligns two columns of names to the left and the figures to the right, which
// text/tabwriter cannot mix. The last column is free text.
func printFigures(out io.Writer, rows [][]string) {
	const names = 2
	widths := make([]int, len(rows[0])-1)
	for _, row := range rows {
		for i := range widths {
			widths[i] = max(widths[i], utf8.RuneCountInString(row[i]))
		}
	}
	for _, row := range rows {
		for i, width := range widths {
			if i < names {
				width = -width
			}
			row[i] = fmt.Sprintf("%*s", width, row[i])
		}
		fmt.Fprintln(out, strings.TrimRight(strings.Join(row, "  "), " "))
	}
}

func remarks(c status.Component, now time.Time) string {
	var parts []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(len(c.Problems) > 0, "UNHEALTHY")
	add(c.Group != "", "group %s", printable(c.Group))
	if c.Pause != nil {
		parts = append(parts, c.Pause.State)
	}
	if b := c.Backlog; b != nil {
		add(b.Events == 0 || b.Bytes == 0 && b.Events < 0, "empty")
		add(b.Events > 0, "holds %s", humanize.Comma(b.Events))
		add(b.Events < 0 && b.Bytes > 0, "holds %s", humanize.IBytes(uint64(b.Bytes)))
		add(b.Fill >= 0.01, "%d%% full", int(100*b.Fill))
		add(b.Age(now) >= time.Second, "oldest %v", b.Age(now).Round(time.Second))
	}
	add(c.Added > 0 && c.Kind == status.Channel, "resumed %s", humanize.Comma(c.Added))
	add(c.Added > 0 && c.Kind != status.Channel, "added %s", humanize.Comma(c.Added))
	if t := c.Transform; t != nil && c.In > 0 {
		add(t.Traps > 0, "%s", countedLarge(t.Traps, "trap"))
		add(true, "%.1f µs each", t.Seconds*1e6/float64(c.In))
	}
	return strings.Join(parts, ", ")
}
