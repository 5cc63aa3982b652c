//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"strings"
	"time"
)

// In each step of a soak a unit of events arrives, and an interceptor is swapped.
const (
	soakStep     = 2 * time.Second
	shortestSoak = 4 * soakStep
)

func (b *bench) soak(ctx context.Context) ([]goalResult, error) {
	j := interceptorsJob
	j.name, j.agents = "soak", oneAgent(spooldir, interceptors, memory, fileRoll, withHeaders)
	w, err := b.prepareWith(ctx, j, 0, unit)
	if err != nil {
		return nil, err
	}
	steps := int(b.soakLength / soakStep)
	var sizes, handles series
	err = w.try(ctx, launch{contender: millrace, waiting: []input{w.timed}}, func(t *trial) (span, error) {
		due := w.timed.outputBytes
		if _, err := t.follow(ctx, due); err != nil {
			return span{}, err
		}
		for step := 1; step <= steps; step++ {
			next := time.Now().Add(soakStep)
			in, err := w.span(step*unit, (step+1)*unit).write(w.path("run/next.log"))
			if err != nil {
				return span{}, err
			}
			due += in.outputBytes
			if err := t.swapAndDeliver(ctx, step, in, due); err != nil {
				return span{}, err
			}
			if err := t.pause(ctx, time.Until(next)); err != nil {
				return span{}, err
			}
			size, err := t.megabytes(resident)
			if err != nil {
				return span{}, err
			}
			open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", t.processes[0].command.Process.Pid))
			if err != nil {
				return span{}, err
			}
			sizes, handles = append(sizes, size), append(handles, float64(len(open)))
		}
		return w.span(0, (steps+1)*unit), nil
	})
	if err != nil {
		return nil, err
	}
	return []goalResult{
		{Title: fmt.Sprintf("Memory through a soak of %v, with %d swaps", b.soakLength, steps), Unit: " MB", Millrace: sizes},
		{Title: "Its last quarter over its second", Unit: "x", AtMost: soakTolerance, Millrace: series{sizes.growth()}},
		{Title: "The same for open files", Unit: "x", AtMost: soakTolerance, Millrace: series{handles.growth()}},
	}, w.finish()
}

// soakTolerance is tighter than that of single rounds, since it judges medians of many samples.
const soakTolerance = 1.1

// growth compares the last quarter with the second. The first is left for settling.
func (s series) growth() float64 {
	quarter := len(s) / 4
	return s[len(s)-quarter:].median() / s[quarter:2*quarter].median()
}

// swapAndDeliver gives the filter a new pattern, which drops the same lines, and then the input.
func (t *trial) swapAndDeliver(ctx context.Context, step int, in input, due int64) error {
	text := strings.Replace(t.job.agents(setting{})[0].text, "|TRACE", fmt.Sprint("|TRACE", step), 1)
	if err := os.WriteFile(t.path("run/next.conf"), []byte(text), 0o644); err != nil {
		return err
	}
	if err := os.Rename(t.path("run/next.conf"), t.path("agent.conf")); err != nil {
		return err
	}
	if err := os.Rename(in.path, t.path(fmt.Sprintf("run/in/%d.log", step))); err != nil {
		return err
	}
	if _, err := t.follow(ctx, due); err != nil {
		return err
	}
	return t.await(ctx, "a swap", 10*glance, func() (bool, error) {
		log, err := os.ReadFile(t.processes[0].log)
		return strings.Count(string(log), "swapped in") >= step, err
	})
}
