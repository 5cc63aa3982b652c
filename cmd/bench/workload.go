//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// A workload is a job in a folder of its own, with its input. What an agent writes goes below "run".
type workload struct {
	*bench
	job           job
	dir           string
	warmUp, timed input
	cluster       *cluster
}

// scaled gives a whole number of units, at least one.
func scaled(events int, scale float64) int {
	return max(1, int(math.Round(float64(events)*scale/unit))) * unit
}

// prepare makes a workload for timing, whose warm-up is half as long as the timed part.
func (b *bench) prepare(ctx context.Context, j job) (*workload, error) {
	return b.prepareWith(ctx, j, scaled(j.events/2, b.scale), scaled(j.events, b.scale))
}

func (b *bench) prepareWith(ctx context.Context, j job, warmUp, timed int) (w *workload, err error) {
	w = &workload{bench: b, job: j, dir: filepath.Join(b.root, j.name)}
	if err := w.reset(); err != nil {
		return nil, err
	}
	if w.warmUp, err = w.span(0, warmUp).write(w.path("warm-up.log")); err != nil {
		return nil, err
	}
	if w.timed, err = w.span(warmUp, warmUp+timed).write(w.path("input.log")); err != nil {
		return nil, err
	}
	if j.morphline != "" {
		if err := os.WriteFile(w.path("morphline.conf"), []byte(morphlineFile(j.morphline)), 0o644); err != nil {
			return nil, err
		}
	}
	if j.nativeTarget > 0 && b.enters(millrace) {
		if err := errors.Join(b.hasSandbox(ctx), w.fillModuleCache(ctx)); err != nil {
			return nil, err
		}
	}
	return w, nil
}

func (w *workload) span(first, end int) span { return span{w.job.format, w.seed, first, end} }

func (w *workload) path(name string) string { return filepath.Join(w.dir, name) }

func (w *workload) out() folder { return folder(w.path("run/out")) }

// hasSandbox keeps a plain "go build" from passing its native speed off as the sandbox's.
func (b *bench) hasSandbox(ctx context.Context) error {
	version, err := exec.CommandContext(ctx, b.binary, "version").Output()
	if err == nil && !strings.Contains(string(version), "stock interceptors: sandbox") {
		return fmt.Errorf("%s runs stock transforms natively; use make build, or --contenders native", b.binary)
	}
	return err
}

// fillModuleCache keeps the compiler out of the first round's peak memory.
func (w *workload) fillModuleCache(ctx context.Context) error {
	files, _, err := w.writeAgentFiles(millrace)
	if err != nil {
		return err
	}
	check := exec.CommandContext(ctx, w.binary, "check", "-f", files[0].name+".conf")
	check.Dir = w.dir
	if said, err := check.CombinedOutput(); err != nil {
		return fmt.Errorf("millrace check: %w: %s", err, said)
	}
	return nil
}

// reset also keeps an unsynced output from being written to the disk in the next contender's time.
func (w *workload) reset() error {
	err := os.RemoveAll(w.path("run"))
	for _, name := range []string{"run/in", "run/out", "run/state"} {
		err = errors.Join(err, os.MkdirAll(w.path(name), 0o755))
	}
	return err
}

// offer makes a whole input appear at once, at no cost.
func (w *workload) offer(in input) error {
	return os.Link(in.path, w.path("run/in/"+filepath.Base(in.path)))
}

// writeAgentFiles also returns the address on which an agent may listen.
func (w *workload) writeAgentFiles(contender string) (files []agentFile, address string, err error) {
	free, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, "", err
	}
	defer free.Close()
	s := setting{flume: contender == flume, port: free.Addr().(*net.TCPAddr).Port}
	if w.cluster != nil {
		s.namenode = w.cluster.address
	}
	files = w.job.agents(s)
	if contender == rsyslog {
		files = []agentFile{{name: "rsyslog", text: rsyslogFile(w.dir, w.job.rsyslog)}}
	}
	for _, file := range files {
		err = errors.Join(err, os.WriteFile(w.path(file.name+".conf"), []byte(file.text), 0o644))
	}
	return files, free.Addr().String(), err
}

// finish removes the folder, or leaves in it a script that runs Millrace on the timed input.
func (w *workload) finish() error {
	if !w.keep {
		return os.RemoveAll(w.dir)
	}
	files, _, err := w.writeAgentFiles(millrace)
	if err != nil {
		return err
	}
	script := `#!/bin/sh
# Runs Millrace on the input until it is stopped. Arguments go to the agent.
cd "$(dirname "$0")" && rm -rf run && mkdir -p run/in run/state && ln input.log run/in || exit
`
	for i, file := range files {
		var quoted []string
		for _, word := range w.command(millrace, w.job, file) {
			quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
		}
		if line := strings.Join(quoted, " ") + ` "$@"`; i < len(files)-1 {
			script += line + " &\n"
		} else {
			script += "exec " + line + "\n"
		}
	}
	return os.WriteFile(w.path("run.sh"), []byte(script), 0o755)
}
