package cases

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace/millrace/core/config"
)

// read returns the file, or its mistakes with its folder left out.
func read(t testing.TB, text string) (*File, string) {
	dir := t.TempDir()
	for name, content := range map[string]string{"t.yaml": text, "body.bin": "\xff\r\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	var report config.Report
	file := Read(filepath.Join(dir, "t.yaml"), &report)
	return file, strings.ReplaceAll(fmt.Sprint(report.Diagnostics()), dir+string(filepath.Separator), "")
}

func hideNothing(text string) string { return text }

// judge gives the differences of a case whose lines, after its name, begin on line 3.
func judge(t *testing.T, lines string, results ...[]Result) string {
	t.Helper()
	file, mistakes := read(t, "tests:\n  name: a\n  "+strings.ReplaceAll(lines, "\n", "\n  "))
	if file == nil {
		t.Fatalf("%s: %s", lines, mistakes)
	}
	file.Cases[0].File = "t"
	return strings.Join(file.Cases[0].Judge(results, func(text string) string { return strings.ReplaceAll(text, "hunter2", "***") }), "\n")
}

func passed(bodies ...string) (results []Result) {
	for _, body := range bodies {
		results = append(results, Result{Body: body, Channels: []string{"c1"}})
	}
	return results
}

func TestMistakesAreReportedWithTheirLines(t *testing.T) {
	const start = "tests:\n- name: a\n  in: [x]\n"
	bomb := "x-0: &a0 [x, x]\n"
	for i := range 40 {
		bomb += fmt.Sprintf("x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for _, test := range [][2]string{
		{"", "t.yaml: the file is empty"},
		{"a1.sources = r1", "t.yaml:1: expected a file of cases"},
		{"tests: []", "t.yaml:1: the file has no case"},
		{"tests: &a [*a]", "deeper than the limit"},
		{bomb, "larger than the limit"},
		{start, "t.yaml:2: the case asserts nothing"},
		{start + "  dropped: []\n  failed: []", "t.yaml:2: the case asserts nothing"},
		{"tests:\n- {name: a, in: [], out: []}", "t.yaml:2: the case sends no event"},
		{"tests:\n- {in: x, out: x}", `t.yaml:2: the case needs a "name"`},
		{start + "  out: []\n- {name: a, in: x, out: x}", "t.yaml:5: the case on line 2 has this name too"},
		{start + "  out:", "t.yaml:4: a list is missing"},
		{start + "  out: [{}]", "t.yaml:4: the event asserts nothing"},
		{start + "  out:\n  - # text", "a value is missing"},
		{start + "  out: x\n  out: y", `t.yaml:5: "out" is given on line 4 too`},
		{start + "  droped: [x]", `t.yaml:4: unknown key "droped"; did you mean "dropped"?`},
		{start + "  out:\n  - ERROR: disk full", `t.yaml:5: unknown key "ERROR"; an event takes body, headers, channels; put text in single quotes`},
		{start + "  out:\n  - body: [1]", "t.yaml:5: this cannot be a value; put text in single quotes"},
		{start + "  out: {channels: []}", "counts as dropped"},
		{start + "  out: {headers: x}", `this cannot be "headers"`},
		{start + "  out: {body: {contains: ''}}", "asserts nothing"},
		{start + "  out: {body: {contains: a, matches: b}}", "just one of"},
		{start + "  out: {body: {ignore: a}}", "just one of"},
		{start + "  out: {body: {matches: '('}}", "t.yaml:4: "},
		{start + "  out: {body: {json: '{'}}", "t.yaml:4: not valid JSON"},
		{start + "  out: {body: {base64: '!'}}", "t.yaml:4: illegal base64"},
		{start + "  out: {body: {file: absent}}", "t.yaml:4: open absent"},
		{start + "  out: !x y", "t.yaml:4: tags are not supported"},
		{start + "  out: x\n---\ntests: []", "t.yaml:6: a second document"},
	} {
		if file, mistakes := read(t, test[0]); file != nil || !strings.Contains(mistakes, test[1]) {
			t.Errorf("%.200q gives %s, want %q", test[0], mistakes, test[1])
		}
	}
}

func TestInputsAreTakenAsWritten(t *testing.T) {
	file, mistakes := read(t, "\ufeffx-event: &e {headers: {n: 1.10}}\r\nsource: r2\r\ntests:\r\n"+
		"- {name: a, out: [], in: [007, null, '', {<<: *e, body: {file: body.bin}}, body: {base64: AAE=}]}\r\n")
	if file == nil {
		t.Fatal(mistakes)
	}
	c := file.Cases[0]
	var bodies []string
	for _, input := range c.In {
		bodies = append(bodies, input.Body)
	}
	if !slices.Equal(bodies, []string{"007", "null", "", "\xff\r\n", "\x00\x01"}) || c.In[3].Headers["n"] != "1.10" || c.Source != "r2" {
		t.Errorf("read %+v", c)
	}
}

func TestEachKindOfValueAcceptsAndRefuses(t *testing.T) {
	for _, test := range []struct{ value, good, bad, shown string }{
		{"a b", "a b", "a b ", `+ "a b "`},
		{"{contains: b}", "abc", "aBc", "- text that contains b"},
		{`{matches: '\d+'}`, "12", "12a", `- text that wholly matches \d+`},
		{"{file: body.bin}", "\xff\r\n", "\xff\n", `+ "\xff\n"`},
		{`"a\nb\nc"`, "a\nb\nc", "a\nB\nc", "      a\n    - b\n    + B\n      c"},
		{`{json: '{"a":1,"b":"é"}'}`, `{ "b": "\u00e9", "a": 1 }`, `{"a":"1","b":"é"}`, `+ "a": "1",`},
		{`{json: {id: 9007199254740993}}`, `{"id":9007199254740993}`, `{"id":9007199254740992}`, `+ "id": 9007199254740992`},
		{`{json: [null, "true", x]}`, `[null,"true","x"]`, `[null,"true","x"] 1`, "which is not JSON"},
		{`{json: {a: [{b: 1}]}, ignore: [a.t, t]}`, `{"t":5,"a":[{"b":1,"t":6}]}`, `{"a":[{"b":1,"u":6}]}`, `+ "u": 6`},
		{strings.Repeat("é", 900) + "a", strings.Repeat("é", 900) + "a", strings.Repeat("é", 900) + "b", "+ …" + strings.Repeat("é", 20) + "b"},
		{"key", "key", "key hunter2", "+ key ***"},
	} {
		lines := "in: x\nout: {body: " + test.value + "}"
		if got := judge(t, lines, passed(test.good)); got != "" {
			t.Errorf("%s refuses %q:\n%s", test.value, test.good, got)
		}
		if got := judge(t, lines, passed(test.bad)); !strings.Contains(got, test.shown) {
			t.Errorf("%s on %q shows:\n%s\nwant %q", test.value, test.bad, got, test.shown)
		}
	}
}

func TestOutcomesAreJudged(t *testing.T) {
	stamped := []Result{{Body: "x", Headers: map[string]string{"k": "v", "time": "1"}, Channels: []string{"b", "a"}}}
	letter := []Result{{Body: "x", Interceptor: "i1", Reason: "no good"}}
	for _, test := range []struct {
		lines   string
		results []Result
		want    string
	}{
		{"out: x", stamped, ""},
		{"out: {channels: a b}", stamped, ""},
		{"out: {channels: [a]}", stamped, "t:4: out: the event from line 3 differs\n    channels:\n    - a\n    + a b"},
		{"out: {headers: {k: v}}\nignoreHeaders: time", stamped, ""},
		{"out: {headers: {k: v, z: ''}}", stamped, "t:4: out: the event from line 3 differs\n  + header time: 1\n  - header z: \"\""},
		{"out: {headers: {k: v, time: 2}}\nignoreHeaders: time", stamped, "t:4: out: the event from line 3 differs\n    header time:\n    - 2\n    + 1"},
		{"out: []", nil, ""},
		{"dropped: x", []Result{{Body: "for no channel"}}, ""},
		{"out: x", nil, "t:4: out: expected, but missing\n  - body: x\nt:3: dropped: not expected, but came of this input\n  + body: x"},
		{"out: []\ndropped: []", nil, "t:3: dropped: not expected, but came of this input\n  + body: x"},
		{"dropped: x", passed("x"), "t:3: out: not expected, but came of this input\n  + body: x\n  + channels: c1\nt:4: dropped: expected, but missing\n  - body: x"},
		{"failed: {at: i1, reason: {contains: good}}", letter, ""},
		{"out: []", letter, "t:3: failed: not expected, but came of this input\n  + body: x\n  + at: i1\n  + reason: no good"},
	} {
		if got := judge(t, "in: x\n"+test.lines, test.results); got != test.want {
			t.Errorf("%s:\n%s\nwant:\n%s", test.lines, got, test.want)
		}
	}
}

func TestOneMissingEventIsOneDifference(t *testing.T) {
	got := judge(t, "in: x\nout: [a, b, c, d]", passed("a", "c", "d"))
	if want := "t:4: out: expected, but missing\n  - body: b"; got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestACasePassesOnlyForItsOwnEventsInOrder(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		bodies := rapid.SliceOfN(rapid.SampledFrom([]string{"", "a", "a\n", "a\nb"}), 0, 20)
		want := bodies.Draw(t, "want")
		got := rapid.OneOf(bodies, rapid.Just(want), rapid.Permutation(want)).Draw(t, "got")
		c := &Case{In: []Input{{}}}
		for _, body := range want {
			c.out = append(c.out, &expected{body: exactly(body)})
		}
		if lines := c.Judge([][]Result{passed(got...)}, hideNothing); (len(lines) == 0) != slices.Equal(want, got) {
			t.Fatalf("the differences are %q", lines)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("tests:\n- name: a\n  in: [x, {body: {base64: AA==}, headers: {a: b}}]\n  out: [{body: {json: {a: [1]}, ignore: a.b}, channels: c}]\n", `{"a":1}`)
	f.Add("x-a: &a {at: {matches: a+}}\ntests: {name: a, in: x, failed: {<<: *a}, dropped: \"a\\nb\"}", "a\n")
	f.Fuzz(func(t *testing.T, text, body string) {
		if strings.Contains(text, "file") {
			t.Skip("it could name any file of this machine")
		}
		file, mistakes := read(t, text)
		if (file == nil) == (mistakes == "[]") {
			t.Fatalf("the file is %v, and the mistakes are %s", file, mistakes)
		}
		if file == nil {
			return
		}
		for _, c := range file.Cases {
			results := make([][]Result, len(c.In))
			results[0] = append(passed(body), Result{Body: body, Interceptor: body, Reason: body})
			c.Judge(results, hideNothing)
		}
	})
}
