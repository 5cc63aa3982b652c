//go:build linux

package main

import (
	"slices"
	"testing"
	"time"
)

func TestMedian(t *testing.T) {
	for want, s := range map[float64]series{7: {7}, 3: {100, 1, 3}, 2.5: {4, 1, 3, 2}} {
		before := slices.Clone(s)
		if got := s.median(); got != want || !slices.Equal(s, before) {
			t.Errorf("%v gives %v, and becomes %v", before, got, s)
		}
	}
}

func TestPercentileIsTheNearestRank(t *testing.T) {
	for count, want := range map[int]float64{1: 1, 50: 50, 100: 99, 101: 100, 500: 495} {
		var s series
		for value := count; value > 0; value-- {
			s = append(s, float64(value))
		}
		if got := s.percentile(99); got != want {
			t.Errorf("of 1 to %d: %v, want %v", count, got, want)
		}
	}
}

func TestFiguresHaveThreeDigits(t *testing.T) {
	for value, want := range map[float64]string{
		0: "0", 0.012345: "0.0123", 1.0 / 3: "0.333", 12: "12", 1504: "1500", 31_260: "31.3k", 999_700: "1M", 1_234_567: "1.23M",
	} {
		if got := figure(value); got != want {
			t.Errorf("%v is %q, want %q", value, got, want)
		}
	}
}

func TestGrowthIgnoresSettlingAndSpikes(t *testing.T) {
	for want, s := range map[float64]series{
		1:   {1, 5, 9, 10, 10, 10, 10, 10, 10, 10, 50, 10},
		2.2: {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12},
	} {
		if got := s.growth(); got != want {
			t.Errorf("%v grows by %v, want %v", s, got, want)
		}
	}
}

func TestOnlySleepIsExcused(t *testing.T) {
	type phase struct {
		millis   int
		cores    float64
		delivers bool
	}
	work := phase{500, 1, true}
	for name, c := range map[string]struct {
		phases []phase
		millis int
	}{
		"steady work":                {[]phase{work}, 0},
		"slow but steady output":     {[]phase{{1000, 0.05, true}}, 0},
		"a sink that wakes late":     {[]phase{{700, 1, false}, work}, 700},
		"a sleep, with some polling": {[]phase{work, {1000, 0.05, false}, work}, 1000},
		"a long collection":          {[]phase{work, {1000, 1, false}, work}, 0},
		"a sync":                     {[]phase{work, {150, 0, false}, work}, 0},
		"work, and then a sleep":     {[]phase{work, {400, 1, false}, {600, 0, false}, work}, 600},
	} {
		var now sample
		line := timeline{now}
		for _, p := range c.phases {
			for range time.Duration(p.millis) * time.Millisecond / glance {
				now.at += glance
				now.cpu += time.Duration(p.cores * float64(glance))
				if p.delivers {
					now.delivered++
				}
				line = append(line, now)
			}
		}
		if got := line.backOff(); got != time.Duration(c.millis)*time.Millisecond {
			t.Errorf("%s: %v, want %d ms", name, got, c.millis)
		}
	}
}

func TestLooksComeCloserTowardsTheEnd(t *testing.T) {
	// A thousand bytes a millisecond, after a slow start.
	line := timeline{{}, {at: time.Second, delivered: 1}, {at: time.Second + 10*time.Millisecond, delivered: 10_001}}
	for size, want := range map[int64]time.Duration{1 << 40: longestGap, 50_001: 20 * time.Millisecond, 10_002: glance} {
		if got := line.nextLook(size); got.Round(time.Microsecond) != want {
			t.Errorf("on the way to %d: %v, want %v", size, got, want)
		}
	}
	if got := line[:1].nextLook(1 << 40); got != glance {
		t.Errorf("with no pace yet: %v", got)
	}
}
