//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"
	"time"
)

// results is what a run found, and the form of its JSON.
type results struct {
	Date     string       `json:"date"`
	Machine  string       `json:"machine"`
	Load     string       `json:"load"`
	Versions []string     `json:"versions"`
	Rounds   int          `json:"rounds"`
	Scale    float64      `json:"scale"`
	Seed     uint64       `json:"seed"`
	Jobs     []jobResult  `json:"jobs"`
	Goals    []goalResult `json:"goals"`
	Failures []string     `json:"failures,omitempty"`
}

type jobResult struct {
	Name  string `json:"name"`
	Title string `json:"title"`
	// Targets and Rounds go by contender.
	Targets   map[string]float64 `json:"targets"`
	CPUTarget float64            `json:"cpuTarget,omitempty"`
	Rounds    map[string]rounds  `json:"rounds"`
}

// A round is one contender's time with the timed input.
type round struct {
	Events int `json:"events"`
	// Seconds leaves out ExcusedSeconds, which are Flume's back-off.
	Seconds        float64 `json:"seconds"`
	ExcusedSeconds float64 `json:"excusedSeconds,omitempty"`
	CPUSeconds     float64 `json:"cpuSeconds"`
	// OwnCPUSeconds is what watching the contender cost.
	OwnCPUSeconds float64 `json:"ownCpuSeconds"`
	PeakMB        float64 `json:"peakMB,omitempty"`
}

func (r round) rate() float64     { return float64(r.Events) / r.Seconds }
func (r round) cpuMicro() float64 { return r.CPUSeconds * 1e6 / float64(r.Events) }
func (r round) peak() float64     { return r.PeakMB }

type rounds []round

func (rs rounds) of(measure func(round) float64) (s series) {
	for _, r := range rs {
		s = append(s, measure(r))
	}
	return s
}

// overFlume is a ratio of medians. It needs both to have run.
func (j jobResult) overFlume(contender string, measure func(round) float64) (ratio float64, ok bool) {
	if contender == flume || len(j.Rounds[contender]) == 0 || len(j.Rounds[flume]) == 0 {
		return 0, false
	}
	return j.Rounds[contender].of(measure).median() / j.Rounds[flume].of(measure).median(), true
}

// A goalResult is a figure other than a job's speed. Its bounds are for Millrace, and zero where there is none.
type goalResult struct {
	Title    string  `json:"title"`
	Unit     string  `json:"unit"`
	AtLeast  float64 `json:"atLeast,omitempty"`
	AtMost   float64 `json:"atMost,omitempty"`
	Millrace series  `json:"millrace"`
	Flume    series  `json:"flume,omitempty"`
}

func (g *goalResult) add(contender string, value float64) {
	if contender == flume {
		g.Flume = append(g.Flume, value)
	} else {
		g.Millrace = append(g.Millrace, value)
	}
}

// newResults describes the run. What cannot be learnt of the machine stays blank.
func (b *bench) newResults(ctx context.Context) *results {
	model, _ := find("/proc/cpuinfo", `model name\s*: (.*)`)
	kernel, _ := find("/proc/sys/kernel/osrelease", `(.*)`)
	load, _ := find("/proc/loadavg", `(\S+)`)
	memory, _ := megabytesIn("/proc/meminfo", "MemTotal")
	disk := firstLine(ctx, "findmnt", "--noheadings", "--output", "FSTYPE", "--target", b.root)
	r := &results{
		Date:    time.Now().UTC().Format(time.DateOnly),
		Machine: fmt.Sprintf("%d cores of %s (%s), %.0f GB, Linux %s, %s", runtime.NumCPU(), model, runtime.GOARCH, memory/1000, kernel, disk),
		Load:    load, Rounds: b.rounds, Scale: b.scale, Seed: b.seed,
		Versions: []string{firstLine(ctx, b.binary, "version")},
	}
	switch {
	case !b.enters(flume):
	case strings.HasSuffix(b.flume[0], "/java"):
		r.Versions = append(r.Versions, "Flume 1.11.0 on "+firstLine(ctx, b.flume[0], "-version"))
	default:
		r.Versions = append(r.Versions, "Flume from FLUME_NG")
	}
	if b.enters(rsyslog) {
		version, _, _ := strings.Cut(firstLine(ctx, rsyslogd, "-v"), " (")
		r.Versions = append(r.Versions, version)
	}
	return r
}

func firstLine(ctx context.Context, program string, args ...string) string {
	said, _ := exec.CommandContext(ctx, program, args...).CombinedOutput()
	line, _, _ := strings.Cut(string(said), "\n")
	return strings.Join(strings.Fields(line), " ")
}
