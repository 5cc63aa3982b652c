//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// A process is a running agent.
type process struct {
	command *exec.Cmd
	log     string
	ended   chan struct{}
}

func startProcess(dir, log string, words, env []string) (*process, error) {
	file, err := os.Create(log)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Stdout, command.Stderr = dir, file, file
	command.Env = append(command.Environ(), env...)
	command.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := command.Start(); err != nil {
		return nil, err
	}
	p := &process{command: command, log: log, ended: make(chan struct{})}
	go func() {
		_ = command.Wait() // ProcessState has the result.
		close(p.ended)
	}()
	return p, nil
}

func (p *process) alive() error {
	select {
	case <-p.ended:
		return fmt.Errorf("the agent ended with %v; see %s", p.command.ProcessState, p.log)
	default:
		return nil
	}
}

// stop does not judge the exit status, which for a JVM is that of the signal.
func (p *process) stop() error {
	_ = p.command.Process.Signal(syscall.SIGTERM)
	select {
	case <-p.ended:
		return nil
	case <-time.After(patience):
		p.kill()
		return fmt.Errorf("the agent did not stop within %v; see %s", patience, p.log)
	}
}

func (p *process) kill() {
	_ = p.command.Process.Kill()
	<-p.ended
}

// cpu is the processor time of all threads. /proc has that only to 10 ms, so this reads the clock
// that clock_getcpuclockid(3) would name.
func (p *process) cpu() (time.Duration, error) {
	var spent unix.Timespec
	if err := unix.ClockGettime(int32(^p.command.Process.Pid<<3|2), &spent); err != nil {
		return 0, errors.Join(p.alive(), fmt.Errorf("reading the agent's processor time: %w", err))
	}
	return time.Duration(spent.Nano()), nil
}

// The fields of /proc/PID/status for memory.
const (
	resident     = "VmRSS"
	peakResident = "VmHWM"
)

func (p *process) megabytes(field string) (float64, error) {
	return megabytesIn(fmt.Sprintf("/proc/%d/status", p.command.Process.Pid), field)
}

func megabytesIn(path, field string) (float64, error) {
	value, err := find(path, field+`:\s*(\d+) kB`)
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseFloat(value, 64)
	return kibibytes * 1024 / 1e6, err
}

// find returns the first group of the first match in a file.
func find(path, pattern string) (string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	match := regexp.MustCompile(pattern).FindSubmatch(text)
	if match == nil {
		return "", fmt.Errorf("%s has nothing like %s", path, pattern)
	}
	return string(match[1]), nil
}
