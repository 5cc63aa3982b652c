//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"syscall"
	"time"
)

const (
	// patience is how long an agent may take to start, to stop, or to deliver anything further.
	patience = time.Minute
	// glance is the shortest time between two looks at an output's size.
	glance = 5 * time.Millisecond
)

// A trial is one life of a contender's agents.
type trial struct {
	*workload
	contender string
	processes []*process
	output    output
	address   string
	began     time.Time
}

// A launch says how a trial starts.
type launch struct {
	contender  string
	flags, env []string
	// waiting is input that is there before the agent.
	waiting []input
}

// try runs the agents for the length of measure, which returns the events that it has offered.
// It fails unless exactly those were delivered. After a failure the files stay as they are.
func (w *workload) try(ctx context.Context, l launch, measure func(*trial) (span, error)) error {
	t := &trial{workload: w, contender: l.contender, output: w.out()}
	defer func() {
		for _, p := range t.processes {
			p.kill()
		}
	}()
	if err := t.start(ctx, l); err != nil {
		return err
	}
	offered, err := measure(t)
	if err != nil {
		return err
	}
	for i := len(t.processes) - 1; i >= 0; i-- {
		if err := t.processes[i].stop(); err != nil {
			return err
		}
	}
	if err := t.output.check(offered); err != nil {
		return err
	}
	return w.reset()
}

func (t *trial) start(ctx context.Context, l launch) (err error) {
	if err := t.reset(); err != nil {
		return err
	}
	if t.cluster != nil {
		if t.output, err = t.cluster.emptyOutput(); err != nil {
			return err
		}
	}
	for _, in := range l.waiting {
		if err := t.offer(in); err != nil {
			return err
		}
	}
	var files []agentFile
	if files, t.address, err = t.writeAgentFiles(l.contender); err != nil {
		return err
	}
	t.began = time.Now()
	for _, file := range files {
		words := append(t.command(l.contender, t.job, file), l.flags...)
		p, err := startProcess(t.dir, t.path("run/"+file.name+".log"), words, l.env)
		if err != nil {
			return err
		}
		t.processes = append(t.processes, p)
		if file.listens {
			if err := t.await(ctx, "an open port", glance, t.listening); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *trial) listening() (bool, error) {
	connection, err := net.Dial("tcp", t.address)
	if err != nil {
		return false, nil
	}
	return true, connection.Close()
}

// pause waits, and fails if the run was interrupted or an agent has ended.
func (t *trial) pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	err := ctx.Err()
	for _, p := range t.processes {
		err = errors.Join(err, p.alive())
	}
	return err
}

func (t *trial) await(ctx context.Context, what string, every time.Duration, done func() (bool, error)) error {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if ok, err := done(); ok || err != nil {
			return err
		}
		if err := t.pause(ctx, every); err != nil {
			return err
		}
	}
	return fmt.Errorf("waited %v for %s; see %s", patience, what, t.path("run"))
}

func (t *trial) look() (s sample, err error) {
	if s.delivered, err = t.output.size(); err != nil {
		return s, err
	}
	for _, p := range t.processes {
		spent, err := p.cpu()
		if err != nil {
			return s, err
		}
		s.cpu += spent
	}
	s.at = time.Since(t.began)
	return s, nil
}

// follow samples the agents until the output has the size.
func (t *trial) follow(ctx context.Context, size int64) (line timeline, err error) {
	for seen := int64(-1); seen < size && err == nil; {
		err = t.await(ctx, fmt.Sprintf("more than %d of the output's %d bytes", max(seen, 0), size), glance, func() (bool, error) {
			s, err := t.look()
			line = append(line, s)
			return s.delivered > seen, err
		})
		if seen = line[len(line)-1].delivered; seen < size && err == nil {
			err = t.pause(ctx, line.nextLook(size))
		}
	}
	return line, err
}

func (t *trial) megabytes(field string) (total float64, err error) {
	for _, p := range t.processes {
		size, err := p.megabytes(field)
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

// time measures one round. beside, if not nil, starts after the warm-up and returns how to end it.
func (w *workload) time(ctx context.Context, l launch, beside func(*trial) (func() error, error)) (result round, err error) {
	l.waiting = []input{w.warmUp}
	err = w.try(ctx, l, func(t *trial) (all span, err error) {
		if _, err := t.follow(ctx, w.warmUp.outputBytes); err != nil {
			return all, err
		}
		if beside != nil {
			end, failure := beside(t)
			if failure != nil {
				return all, failure
			}
			defer func() { err = errors.Join(err, end()) }()
		}
		result, err = t.timeInput(ctx)
		return w.span(0, w.timed.end), err
	})
	return result, err
}

func (t *trial) timeInput(ctx context.Context) (round, error) {
	syncs := t.contender == millrace || t.contender == native
	if syncs {
		if err := t.output.sync(); err != nil {
			return round{}, err
		}
	}
	ownBefore := ownCPU()
	first, err := t.look()
	if err = errors.Join(err, t.offer(t.timed)); err != nil {
		return round{}, err
	}
	line, err := t.follow(ctx, t.warmUp.outputBytes+t.timed.outputBytes)
	if err != nil {
		return round{}, err
	}
	own := ownCPU() - ownBefore
	// The last bytes show before their sync has ended, and that belongs to the time.
	if syncs {
		if err := t.output.sync(); err != nil {
			return round{}, err
		}
	}
	last, err := t.look()
	if err != nil {
		return round{}, err
	}
	var excused time.Duration
	if t.contender == flume {
		excused = append(timeline{first}, line...).backOff()
	}
	peak, err := t.megabytes(peakResident)
	return round{
		Events:         t.timed.events(),
		Seconds:        (last.at - first.at - excused).Seconds(),
		ExcusedSeconds: excused.Seconds(),
		CPUSeconds:     (last.cpu - first.cpu).Seconds(),
		OwnCPUSeconds:  own.Seconds(),
		PeakMB:         peak,
	}, err
}

func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only on wrong arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
