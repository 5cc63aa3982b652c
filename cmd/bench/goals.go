//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A goal measures something other than a job's speed against Flume. All need Millrace among the contenders.
type goal struct {
	name    string
	measure func(*bench, context.Context) ([]goalResult, error)
	// onRequest leaves it out of a run that names no jobs.
	onRequest bool
}

var goals = []goal{
	{name: "idle", measure: (*bench).idle},
	{name: "start", measure: (*bench).firstEvent},
	{name: "latency", measure: (*bench).latency},
	{name: "untuned", measure: (*bench).untuned},
	{name: "tenfold", measure: (*bench).tenfold},
	{name: "metrics", measure: (*bench).metrics},
	{name: "soak", measure: (*bench).soak, onRequest: true},
}

// inTurn calls measure for Millrace, and for Flume if it takes part, in each round.
func (b *bench) inTurn(measure func(contender string) error) error {
	for range b.rounds {
		for _, contender := range []string{millrace, flume} {
			if !b.enters(contender) {
				continue
			}
			if err := measure(contender); err != nil {
				return fmt.Errorf("%s: %w", contender, err)
			}
		}
	}
	return nil
}

func milliseconds(d time.Duration) float64 { return d.Seconds() * 1000 }

// idle watches an agent that follows a file at its default pace, and has delivered all of it.
func (b *bench) idle(ctx context.Context) ([]goalResult, error) {
	const settling, watching = 2 * time.Second, 4 * time.Second
	j := job{name: "idle", format: plainLines, agents: oneAgent(untunedTaildir, untunedMemory, untunedFileRoll)}
	w, err := b.prepareWith(ctx, j, 0, 100)
	if err != nil {
		return nil, err
	}
	memory := goalResult{Title: "Memory when idle", Unit: " MB", AtMost: 30}
	cpu := goalResult{Title: "Share of a core when idle", Unit: "%", AtMost: 0.5}
	err = b.inTurn(func(contender string) error {
		return w.try(ctx, launch{contender: contender, waiting: []input{w.timed}}, func(t *trial) (span, error) {
			if _, err := t.follow(ctx, w.timed.outputBytes); err != nil {
				return span{}, err
			}
			var looks [2]sample
			for i, length := range []time.Duration{settling, watching} {
				if err := t.pause(ctx, length); err != nil {
					return span{}, err
				}
				if looks[i], err = t.look(); err != nil {
					return span{}, err
				}
			}
			cpu.add(contender, 100*float64(looks[1].cpu-looks[0].cpu)/float64(looks[1].at-looks[0].at))
			size, err := t.megabytes(resident)
			memory.add(contender, size)
			return w.timed.span, err
		})
	})
	if err != nil {
		return nil, err
	}
	return []goalResult{memory, cpu}, w.finish()
}

// firstEvent times from the start of the process to its first output, with the input waiting.
func (b *bench) firstEvent(ctx context.Context) (found []goalResult, err error) {
	for _, c := range []struct {
		job          job
		with         string
		cached, cold float64
	}{{interceptorsJob, "interceptors", 100, 1500}, {xqueryJob, "a morphline", 400, 4000}} {
		c.job.name = "start-" + c.job.name
		w, err := b.prepareWith(ctx, c.job, 0, unit)
		if err != nil {
			return nil, err
		}
		cached := goalResult{Title: "First event, with " + c.with, Unit: " ms", AtMost: c.cached}
		cold := goalResult{Title: "The same with an empty module cache", Unit: " ms", AtMost: c.cold}
		err = b.inTurn(func(contender string) error {
			if err := w.timeStart(ctx, launch{contender: contender}, &cached); err != nil || contender == flume {
				return err
			}
			return w.timeStart(ctx, launch{contender: contender, env: []string{"XDG_CACHE_HOME=" + w.path("run/cache")}}, &cold)
		})
		if err != nil {
			return nil, err
		}
		if err := w.finish(); err != nil {
			return nil, err
		}
		found = append(found, cached, cold)
	}
	return found, nil
}

func (w *workload) timeStart(ctx context.Context, l launch, g *goalResult) error {
	l.waiting = []input{w.timed}
	return w.try(ctx, l, func(t *trial) (span, error) {
		if _, err := t.follow(ctx, 1); err != nil {
			return span{}, err
		}
		g.add(l.contender, milliseconds(time.Since(t.began)))
		_, err := t.follow(ctx, w.timed.outputBytes)
		return w.timed.span, err
	})
}

// A timer measures one round of Millrace.
type timer func(context.Context) (round, error)

func (w *workload) timeMillrace(ctx context.Context) (round, error) {
	return w.time(ctx, launch{contender: millrace}, nil)
}

// A pair is two variants' rounds, taken in turn.
type pair struct{ base, changed rounds }

func (b *bench) compare(ctx context.Context, base, changed timer) (p pair, err error) {
	for range b.rounds {
		first, err := base(ctx)
		if err != nil {
			return p, err
		}
		second, err := changed(ctx)
		if err != nil {
			return p, err
		}
		p.base, p.changed = append(p.base, first), append(p.changed, second)
	}
	return p, nil
}

// ratios gives changed over base for each round.
func (p pair) ratios(measure func(round) float64) (s series) {
	for i := range p.base {
		s = append(s, measure(p.changed[i])/measure(p.base[i]))
	}
	return s
}

func (b *bench) untuned(ctx context.Context) ([]goalResult, error) {
	j := passJob
	j.name, j.events = "untuned", j.events/4
	tuned, err := b.prepare(ctx, j)
	if err != nil {
		return nil, err
	}
	untuned := *tuned
	untuned.job.agents = oneAgent(untunedTaildir, eagerTaildir, untunedMemory, untunedFileRoll)
	p, err := b.compare(ctx, tuned.timeMillrace, untuned.timeMillrace)
	if err != nil {
		return nil, err
	}
	return []goalResult{
		{Title: "Speed with default batch sizes and capacities, over tuned", Unit: "x", AtLeast: 0.5, Millrace: p.ratios(round.rate)},
	}, untuned.finish()
}

// tolerance is how far above the ideal still counts as "the same", given the noise.
const tolerance = 1.2

func (b *bench) tenfold(ctx context.Context) ([]goalResult, error) {
	j := interceptorsJob
	events := scaled(j.events/5, b.scale)
	j.name = "tenfold-base"
	small, err := b.prepareWith(ctx, j, events, events)
	if err != nil {
		return nil, err
	}
	j.name = "tenfold"
	large, err := b.prepareWith(ctx, j, events, 10*events)
	if err != nil {
		return nil, err
	}
	p, err := b.compare(ctx, small.timeMillrace, large.timeMillrace)
	if err != nil {
		return nil, err
	}
	return []goalResult{
		{Title: "Time for ten times the input", Unit: "x", AtMost: 10 * tolerance, Millrace: p.ratios(func(r round) float64 { return r.Seconds })},
		{Title: "Peak memory for ten times the input", Unit: "x", AtMost: tolerance, Millrace: p.ratios(round.peak)},
	}, errors.Join(small.finish(), large.finish())
}
