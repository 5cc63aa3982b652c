package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

func TestTheCasesBesideTheFlowsPass(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	must(t, os.CopyFS(w.path("configs"), os.DirFS(checkout+"/configs")))
	w.setenv("PWD=@DIR@")
	w.expect(0, "test --stock native "+strings.Join(w.glob("configs/*/tests.yaml"), " "), "ok   XML becomes CSV", " passed, 0 failed")
	w.expect(0, "test configs/managers/tests.yaml", "1 passed, 0 failed")
}

func TestTheManualsCasesPassAndItsDiffIsReal(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	page, err := os.ReadFile(checkout + "/docs/testing.md")
	must(t, err)
	block := func(language string) string {
		return string(regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindSubmatch(page)[1])
	}
	w.write("flume.conf", block("properties")+routedFlow)
	w.write("tests.yaml", block("yaml"))
	w.expect(0, "test tests.yaml", "0 failed")

	w.write("flume.conf", strings.Replace(w.read("flume.conf"), "^(ERROR|WARN)", "^(ERROR)", 1))
	got := w.expect(1, "test tests.yaml")
	if shown := "$ millrace test tests.yaml\n" + got.stdout + got.stderr; shown != block("console") {
		t.Errorf("the manual should show:\n%s", shown)
	}
}

// routedFlow lacks only its interceptors and selector.
const routedFlow = `
a1.sources = r1
a1.sources.r1.type = netcat
a1.sources.r1.bind = 127.0.0.1
a1.sources.r1.port = @PORT@
a1.sources.r1.channels = alerts rest
a1.channels = alerts rest
a1.channels.alerts.type = memory
a1.channels.rest.type = memory
a1.sinks = k1 k2
a1.sinks.k1.type = null
a1.sinks.k1.channel = alerts
a1.sinks.k2.type = null
a1.sinks.k2.channel = rest
`

func TestNoCaseSeesTheStateOfAnother(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("flume.conf", routedFlow+"a1.sources.r1.selector.type = load_balancing\n")
	w.write("tests.yaml", `flow: flume.conf
tests:
  - &first {name: one, in: [a, b, c], out: [channels: alerts, channels: rest, channels: alerts]}
  - {<<: *first, name: two}
`)
	w.expect(0, "test tests.yaml", "2 passed")
	w.expect(0, "test tests.yaml --only tw", "1 passed")
	w.expect(2, "test tests.yaml --only three", `no case has "three"`)
}

func TestMistakesInCasesAreToldFromFailures(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("flume.conf", routedFlow)
	w.write("fails.yaml", "flow: flume.conf\ntests:\n- {name: \"a\\e[2J\", in: \"\\e[2J\", out: x}\n")
	if got := w.expect(1, "test fails.yaml", "fails.yaml:3: out: ", "0 passed, 1 failed"); strings.Contains(got.stdout, "\x1b") {
		t.Errorf("an escape reached the terminal: %q", got.stdout)
	}
	w.write("places.yaml", "tests:\n- {name: a, source: r2, in: x, out: x}\n- {name: b, from: i1, in: x, out: x}\n")
	w.expect(2, "test places.yaml", "name the agent file")
	w.expect(2, "test -f flume.conf places.yaml fails.yaml", `places.yaml:2: "source" must name`, `places.yaml:3: "from" must name`, "1 failed")
	w.expect(2, "test fails.yaml -Da1.channels.rest.capacity=many", "flume.conf has 1 error")
	w.expect(2, "test flume.conf", "flume.conf:2: expected a file of cases")
	w.expect(2, "test", "name a file of cases")
}

func TestCasesRunFiltersOnlyWhenAskedAndShowNoSecret(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("secret.sh", "#!/bin/sh\necho hunter2-hunter2\n")
	must(t, os.Chmod(w.path("secret.sh"), 0o755))
	w.write("flume.conf", routedFlow+`a1.configfilters = f1
a1.configfilters.f1.type = external
a1.configfilters.f1.command = @DIR@/secret.sh
a1.sources.r1.interceptors = i1
a1.sources.r1.interceptors.i1.type = static
a1.sources.r1.interceptors.i1.value = ${f1['key']}
`)
	w.write("tests.yaml", "flow: flume.conf\ntests: {name: a, in: x, out: []}\n")
	w.expect(2, "test tests.yaml", "give --run-filters")
	if got := w.expect(1, "test tests.yaml --run-filters", "+ header key: "); strings.Contains(got.stdout, "hunter2") {
		t.Errorf("the secret is shown:\n%s", got.stdout)
	}
}
