//go:build linux

package main

import (
	"context"
	"fmt"
	"log"
)

// rsyslogShare divides a job's events for rsyslog, which would otherwise take minutes.
const rsyslogShare = 5

// race times a job. The contenders take turns within each round, so that a slow spell of the machine hits them all.
func (b *bench) race(ctx context.Context, j job) (jobResult, error) {
	result := jobResult{
		Name: j.name, Title: j.title, CPUTarget: j.cpuTarget,
		Targets: map[string]float64{millrace: j.target, native: j.nativeTarget},
		Rounds:  map[string]rounds{},
	}
	w, err := b.prepare(ctx, j)
	if err != nil {
		return result, err
	}
	if j.hdfs {
		if w.cluster, err = startCluster(ctx, w.path("cluster")); err != nil {
			return result, err
		}
		defer w.cluster.stop()
	}
	var short *workload
	if j.admits(rsyslog) && b.enters(rsyslog) {
		less := j
		less.name, less.events = j.name+"-rsyslog", j.events/rsyslogShare
		if short, err = b.prepare(ctx, less); err != nil {
			return result, err
		}
	}
	for range b.rounds {
		for _, contender := range b.contenders {
			var r round
			switch {
			case !j.admits(contender):
				continue
			case contender == fileCopy:
				r, err = w.timeCopy(ctx)
			case contender == rsyslog:
				r, err = short.time(ctx, launch{contender: contender}, nil)
			default:
				r, err = w.time(ctx, launch{contender: contender}, nil)
			}
			if err != nil {
				return result, fmt.Errorf("%s: %w", contender, err)
			}
			log.Printf("%s, %s: %s events a second, %s µs of CPU each", j.name, contender, figure(r.rate()), figure(r.cpuMicro()))
			result.Rounds[contender] = append(result.Rounds[contender], r)
		}
	}
	if short != nil {
		if err := short.finish(); err != nil {
			return result, err
		}
	}
	return result, w.finish()
}

// memoryUnderLoad sets the peak of a job with transforms against its bound.
func memoryUnderLoad(j job, result jobResult) []goalResult {
	if j.nativeTarget == 0 || len(result.Rounds[millrace]) == 0 {
		return nil
	}
	g := goalResult{
		Title: "Peak memory in `" + j.name + "`", Unit: " MB", AtMost: 60,
		Millrace: result.Rounds[millrace].of(round.peak), Flume: result.Rounds[flume].of(round.peak),
	}
	if j.morphline != "" {
		g.AtMost = 120
	}
	return []goalResult{g}
}
