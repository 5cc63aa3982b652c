//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// A series is one figure from each round. Its methods need at least one.
type series []float64

func (s series) median() float64 {
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// percentile is the least value that so many in a hundred do not exceed.
func (s series) percentile(percent int) float64 {
	return slices.Sorted(slices.Values(s))[(len(s)*percent+99)/100-1]
}

// show gives the median, and the range if there are several rounds.
func (s series) show(unit string) string {
	switch len(s) {
	case 0:
		return ""
	case 1:
		return figure(s[0]) + unit
	}
	return fmt.Sprintf("%s%s (%s to %s)", figure(s.median()), unit, figure(slices.Min(s)), figure(slices.Max(s)))
}

// figure has three significant digits, and k or M from 10,000 up.
func figure(value float64) string {
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', 2, 64), 64)
	suffix := ""
	switch {
	case math.Abs(value) >= 1e6:
		value, suffix = value/1e6, "M"
	case math.Abs(value) >= 1e4:
		value, suffix = value/1e3, "k"
	}
	return strconv.FormatFloat(value, 'f', -1, 32) + suffix
}
