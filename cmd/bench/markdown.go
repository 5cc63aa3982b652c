//go:build linux

package main

import (
	"fmt"
	"strings"
)

func (r *results) markdown() string {
	var page strings.Builder
	fmt.Fprintf(&page, "%s. %s.\n", r.Machine, strings.Join(r.Versions, "; "))
	fmt.Fprintf(&page, "Measured on %s with `--rounds %d --scale %g --seed %d`, from a load average of %s. Figures are medians, with their range.\n",
		r.Date, r.Rounds, r.Scale, r.Seed, r.Load)
	if len(r.Jobs) > 0 {
		heading(&page, "Job", "Contender", "Events a second", "µs of CPU an event", "Peak MB", "Times Flume's speed", "Times its CPU", "Target")
		for _, j := range r.Jobs {
			j.writeRows(&page)
		}
		r.writeExcused(&page)
	}
	if len(r.Goals) > 0 {
		heading(&page, "Goal", "Millrace", "Flume", "Target")
		for _, g := range r.Goals {
			row(&page, g.Title, g.Millrace.show(g.Unit), g.Flume.show(g.Unit), g.target())
		}
	}
	for _, failure := range r.Failures {
		fmt.Fprintf(&page, "\n**Failed:** %s\n", failure)
	}
	return page.String()
}

func heading(page *strings.Builder, cells ...string) {
	page.WriteString("\n")
	row(page, cells...)
	page.WriteString(strings.Repeat("|---", len(cells)) + "|\n")
}

func row(page *strings.Builder, cells ...string) {
	page.WriteString("| " + strings.Join(cells, " | ") + " |\n")
}

func (j jobResult) writeRows(page *strings.Builder) {
	title := j.Title
	for _, contender := range contenders {
		rs := j.Rounds[contender]
		if len(rs) == 0 {
			continue
		}
		var peak, speed, cpu, target string
		if contender != fileCopy {
			peak = rs.of(round.peak).show("")
		}
		if speedRatio, ok := j.overFlume(contender, round.rate); ok {
			cpuRatio, _ := j.overFlume(contender, round.cpuMicro)
			speed, cpu = figure(speedRatio), figure(cpuRatio)
			if least := j.Targets[contender]; least > 0 {
				target = figure(least) + "x: " + verdict(speedRatio >= least)
			}
			if contender == millrace && j.CPUTarget > 0 {
				target += "; " + figure(j.CPUTarget) + "x the CPU: " + verdict(cpuRatio <= j.CPUTarget)
			}
		}
		row(page, title, contenderTitles[contender], rs.of(round.rate).show(""), rs.of(round.cpuMicro).show(""), peak, speed, cpu, target)
		title = ""
	}
}

// writeExcused shows the corrections that are large enough to matter.
func (r *results) writeExcused(page *strings.Builder) {
	var notes []string
	for _, j := range r.Jobs {
		shares := j.Rounds[flume].of(func(r round) float64 { return 100 * r.ExcusedSeconds / (r.Seconds + r.ExcusedSeconds) })
		if len(shares) > 0 && shares.median() >= 2 {
			notes = append(notes, fmt.Sprintf("%.0f%% in `%s`", shares.median(), j.Name))
		}
	}
	if len(notes) > 0 {
		fmt.Fprintf(page, "\nLeft out of Flume's time as back-off: %s.\n", strings.Join(notes, ", "))
	}
}

func (g goalResult) target() string {
	switch {
	case len(g.Millrace) == 0:
	case g.AtLeast > 0:
		return "At least " + figure(g.AtLeast) + g.Unit + ": " + verdict(g.Millrace.median() >= g.AtLeast)
	case g.AtMost > 0:
		return "At most " + figure(g.AtMost) + g.Unit + ": " + verdict(g.Millrace.median() <= g.AtMost)
	}
	return ""
}

func verdict(met bool) string {
	if met {
		return "met"
	}
	return "**missed**"
}
