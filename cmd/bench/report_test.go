//go:build linux

package main

import (
	"encoding/xml"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func inventedResults() *results {
	taking := func(cpu float64, seconds ...float64) (rs rounds) {
		for _, s := range seconds {
			rs = append(rs, round{Events: 1_000_000, Seconds: s, CPUSeconds: cpu, PeakMB: 50})
		}
		return rs
	}
	return &results{
		Jobs: []jobResult{{
			Name: "job", Title: "Tea & <cups>", CPUTarget: 0.25,
			Targets: map[string]float64{millrace: 3, native: 12},
			Rounds:  map[string]rounds{millrace: taking(2, 1, 4, 2), native: taking(1, 1), flume: taking(4, 8, 10, 5)},
		}},
		Goals: []goalResult{
			{Title: "Small", Unit: " MB", AtMost: 30, Millrace: series{20, 31, 32}, Flume: series{70}},
			{Title: "Quick", Unit: "x", AtLeast: 0.5, Millrace: series{0.5}},
		},
	}
}

func TestTheTablesJudgeMediansAgainstTargets(t *testing.T) {
	page := inventedResults().markdown()
	for _, want := range []string{
		"| Millrace | 500k (250k to 1M) | 2 (2 to 2) | 50 (50 to 50) | 4 | 0.5 | 3x: met; 0.25x the CPU: **missed** |",
		"native` | 1M | 1 | 50 | 8 | 0.25 | 12x: **missed** |",
		"| Flume | 125k (100k to 200k) | 4 (4 to 4) | 50 (50 to 50) |  |  |  |",
		"| Small | 31 MB (20 to 32) | 70 MB | At most 30 MB: **missed** |",
		"| Quick | 0.5x |  | At least 0.5x: met |",
	} {
		if !strings.Contains(page, want) {
			t.Errorf("no %q in\n%s", want, page)
		}
	}
}

func TestWithoutFlumeThereIsNoVerdictOrChart(t *testing.T) {
	r := inventedResults()
	r.Goals = nil
	delete(r.Jobs[0].Rounds, flume)
	if page := r.markdown(); strings.Contains(page, "x: ") {
		t.Errorf("a verdict in\n%s", page)
	}
	if _, err := r.chart(); err == nil {
		t.Error("there is a chart")
	}
}

func TestBarsAreAsLongAsTheirRatios(t *testing.T) {
	svg, err := inventedResults().chart()
	if err != nil {
		t.Fatal(err)
	}
	var drawn struct {
		Texts []string `xml:"text"`
		Rects []struct {
			Width float64 `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal([]byte(svg), &drawn); err != nil {
		t.Fatal(err)
	}
	if bars := drawn.Rects[len(barColours):]; len(bars) != 2 || bars[1].Width != 2*bars[0].Width {
		t.Errorf("the bars are %v", bars)
	}
	for _, want := range []string{"Tea & <cups>", "4.0×", "8.0×"} {
		if !slices.Contains(drawn.Texts, want) {
			t.Errorf("no %q among %q", want, drawn.Texts)
		}
	}
}

func TestAFailureFailsTheRunAlsoWhenReadBack(t *testing.T) {
	saved := filepath.Join(t.TempDir(), "results.json")
	r := &results{Failures: []string{"pass: wrong output"}}
	if (&bench{json: saved}).report(r) == nil {
		t.Error("the run passes")
	}
	if err := (&bench{from: saved}).run(t.Context()); err == nil || !strings.Contains(err.Error(), "1 of the measurements") {
		t.Errorf("reading back: %v", err)
	}
}

func TestMistakenFlagsAreRefused(t *testing.T) {
	for _, args := range []string{"--jobs grock", "--contenders java", "--rounds 0", "--scale 0", "--scale NaN", "--soak 1s", "pass"} {
		if _, err := parse(strings.Fields(args)); err == nil {
			t.Errorf("%s is taken", args)
		}
	}
}

func TestTheSoakRunsOnlyWhenNamed(t *testing.T) {
	if b, err := parse(nil); err != nil || slices.Contains(b.jobs, "soak") {
		t.Errorf("by default: %v, %v", b, err)
	}
	if _, err := parse([]string{"--jobs", "soak"}); err != nil {
		t.Error(err)
	}
}

func TestAJobThatIsNamedNeedsAContender(t *testing.T) {
	for args, want := range map[string]string{
		"--jobs idle --contenders flume":      "idle would measure nothing; add millrace to --contenders",
		"--jobs pass,idle --contenders flume": "idle would measure nothing",
		"--jobs grok --contenders copy":       "grok would measure nothing; add millrace or native or flume",
		"--contenders=":                       "nothing to measure",
		"--jobs=":                             "nothing to measure",
	} {
		if _, err := parse(strings.Fields(args)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", args, err, want)
		}
	}
	if b, err := parse([]string{"--contenders", "flume"}); err != nil || !slices.Contains(b.jobs, "pass") || slices.Contains(b.jobs, "idle") {
		t.Errorf("with no jobs named: %v, %v", b, err)
	}
}
