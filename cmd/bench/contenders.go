//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

const (
	millrace = "millrace"
	native   = "native"
	flume    = "flume"
	rsyslog  = "rsyslog"
	fileCopy = "copy"
)

var contenders = []string{millrace, native, flume, rsyslog, fileCopy}

var contenderTitles = map[string]string{
	millrace: "Millrace",
	native:   "Millrace, `--stock native`",
	flume:    "Flume",
	rsyslog:  "rsyslog",
	fileCopy: "Synced copy",
}

const rsyslogd = "/usr/sbin/rsyslogd"

func (j job) admits(contender string) bool {
	switch contender {
	case native:
		return j.nativeTarget > 0
	case rsyslog:
		return j.rsyslog != nil
	case fileCopy:
		return j.copyable
	}
	return true
}

// command gives the words that run an agent file in its job's folder.
func (b *bench) command(contender string, j job, file agentFile) []string {
	conf := file.name + ".conf"
	switch contender {
	case flume:
		words := b.flume
		if j.morphline != "" {
			words = b.flumeWithKite
		}
		return append(words[:len(words):len(words)], "-n", "a1", "-f", conf)
	case rsyslog:
		return []string{rsyslogd, "-n", "-iNONE", "-f", conf}
	}
	words := []string{b.binary, "agent", "-f", conf, "--state-dir", "run/state/" + file.name}
	if contender == native {
		words = append(words, "--stock", "native")
	}
	return words
}

// flumeCommand fetches Flume if need be.
func flumeCommand(ctx context.Context, args ...string) ([]string, error) {
	build := exec.CommandContext(ctx, ".ci/bench/build", args...)
	build.Stderr = os.Stderr
	words, err := build.Output()
	if err != nil {
		return nil, fmt.Errorf("getting Flume: %w; run from the top of a clone, or leave flume out of --contenders", err)
	}
	return strings.Split(strings.TrimSpace(string(words)), "\n"), nil
}

// timeCopy measures the least that delivering the input can cost: large writes, and one sync.
func (w *workload) timeCopy(ctx context.Context) (round, error) {
	if err := w.reset(); err != nil {
		return round{}, err
	}
	dd := exec.CommandContext(ctx, "dd", "if="+w.timed.path, "of="+filepath.Join(string(w.out()), "copy"), "bs=1M", "conv=fsync")
	began := time.Now()
	if said, err := dd.CombinedOutput(); err != nil {
		return round{}, fmt.Errorf("%w: %s", err, said)
	}
	result := round{
		Events:     w.timed.events(),
		Seconds:    time.Since(began).Seconds(),
		CPUSeconds: (dd.ProcessState.UserTime() + dd.ProcessState.SystemTime()).Seconds(),
	}
	if err := w.out().check(w.timed.span); err != nil {
		return round{}, err
	}
	return result, w.reset()
}
