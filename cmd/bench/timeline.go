//go:build linux

package main

import "time"

// A sample is the state of a trial at one moment.
type sample struct {
	at, cpu   time.Duration
	delivered int64
}

// A timeline is samples from the offer of an input to the end of its output.
type timeline []sample

// longestGap between two looks bounds the error if the pace leaps.
const longestGap = 50 * time.Millisecond

// nextLook is how long a growing output can be left alone: half of what the rest would take at the
// best pace of late.
func (line timeline) nextLook(size int64) time.Duration {
	recent := line[max(0, len(line)-20):]
	var pace float64
	for i, s := range recent[1:] {
		pace = max(pace, float64(s.delivered-recent[i].delivered)/float64(s.at-recent[i].at))
	}
	if pace == 0 {
		return glance
	}
	rest := float64(size-line[len(line)-1].delivered) / pace
	return time.Duration(min(max(rest/2, float64(glance)), float64(longestGap)))
}

const (
	// Flume's shortest back-off is this long.
	shortestSleep = 250 * time.Millisecond
	// Sleep is judged over windows, in which a JVM may use a share of a core for its polling.
	sleepWindow = 100 * time.Millisecond
	sleepShare  = 0.15
)

// backOff is the time that Flume's sleeps may have cost it, which no setting turns off. That is the
// wait for its first output, since the sink may be asleep while the source works, and then what is
// idle within each stall of the output. It errs in Flume's favour: a long wait for the disk counts too.
func (line timeline) backOff() (total time.Duration) {
	for from, to := 0, 1; to < len(line); to++ {
		if line[to].delivered == line[from].delivered {
			continue
		}
		stall := line[from:to]
		switch length := stall[len(stall)-1].at - stall[0].at; {
		case from == 0:
			total += length
		case length >= shortestSleep:
			total += stall.idle()
		}
		from = to
	}
	return total
}

func (line timeline) idle() (total time.Duration) {
	opened := line[0]
	for i, s := range line {
		length := s.at - opened.at
		if length < sleepWindow && i < len(line)-1 {
			continue
		}
		if float64(s.cpu-opened.cpu) < sleepShare*float64(length) {
			total += length
		}
		opened = s
	}
	return total
}
