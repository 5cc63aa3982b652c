package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestAMistakeIsExit2WithItsLineAndNothingStarts(t *testing.T) {
	t.Parallel()
	const multiplexing = "a1.sources.r1.selector.type = multiplexing\n"
	for keys, want := range map[string]string{
		"a1.sinks.k1.type = hfds\n":                                                                     `a.conf:12: a1.sinks.k1: unknown sink type "hfds"; did you mean "hdfs"?`,
		"a1.sources.r1.type = com.example.Source\n":                                                     "a.conf:12: a1.sources.r1: the Java class com.example.Source cannot be loaded",
		"a1.sinks.k1.type = HIVE\n":                                                                     "a.conf:12: a1.sinks.k1: Millrace has no hive sink. Use the dataset sink",
		"a1.sinks.k1.channel = c2\n":                                                                    "a.conf:12: a1.sinks.k1",
		"a1.channels.c1.capacity = 100k\n":                                                              "a.conf:12: a1.channels.c1",
		"a1.channels.c2.type = memory\na1.channels = c1 c2\n":                                           "a.conf:12: a1.channels.c2: no sink takes from this channel",
		"a1.sinkgroups = g\na1.sinkgroups.g.sinks = k2\n":                                               `"k2" is not among the agent's sinks`,
		"a1.sources.r1.selector.type = multiplexin\n":                                                   `did you mean "multiplexing"?`,
		multiplexing + "a1.sources.r1.selector.mapping.x = c9\n":                                        `a.conf:13: a1.sources.r1.selector.mapping.x: "c9" is not among the source's channels`,
		multiplexing + "a1.sources.r1.selector.defualt = c1\n":                                          `did you mean "default"?`,
		intercepting("type = regex_filter; excludeEvent = true"):                                        `a.conf:13: a1.sources.r1.interceptors.i1: unknown key "excludeEvent"; did you mean "excludeEvents"?`,
		intercepting("type = regex_filter; excludeEvents = ture"):                                       "a.conf:13: a1.sources.r1.interceptors.i1",
		intercepting("type = regex_filter; regex = (a"):                                                 "a.conf:13: a1.sources.r1.interceptors.i1",
		intercepting("type = com.example.Scrub$Builder"):                                                "type = wasm",
		intercepting("type = static", "type = search_replace; searchPattern = (a); replaceString = $2"): "a.conf:15: a1.sources.r1.interceptors.i2",
		intercepting("type = search_replace; searchPattern = a; charset = klingon"):                     "unknown character set",
		intercepting("type = regex_extractor; regex = (a); serializers = s"):                            "serializers.s.name",
	} {
		w := newWorkspace(t)
		w.write("a.conf", textFlow+keys)
		w.expect(2, "check -f a.conf", want)
		w.expect(2, "agent -n a1 -f a.conf", want)
		if _, err := os.Stat(w.path("../state")); err == nil {
			t.Errorf("%q left a state folder", keys)
		}
	}
}

func TestBadUsageIsExit2(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow)
	for command, want := range map[string]string{
		"agent":                             "-f FILE",
		"agent -f absent.conf":              "absent.conf",
		"agent -f a.conf -n a2":             `"a1"`,
		"agent -f a.conf –name a1":          "typographic dash",
		"agent -f a.conf --dryrun":          "millrace check",
		"agent -n a1 -z zk:2181":            "ZooKeeper",
		"agent -n a1 -p /flume":             "ZooKeeper",
		"agent -n a1 -u file:a.conf":        "from a URI",
		"agent --conf-uri file:a.conf":      "from a URI",
		"agent -conf-uri=file:a.conf":       "from a URI",
		"agent -pwd=hunter2":                "flag: --pwd; ",
		"check -f a.conf -Xmx1g":            "only agent takes",
		"agent -f a.conf --log-level loud":  `"loud" is not`,
		"agent -f a.conf --stock elsewhere": "sandbox or native",
		"try -f a.conf --source r2":         "a1 has: r1",
		"components hfds":                   `did you mean "hdfs"`,
		"dead-letters list -n a1":           "no such agent",
		"agnet":                             "agent",
	} {
		w.expect(2, command, want)
	}
}

func TestCheckReportsEverythingAndChangesNothing(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.mkdir("out")
	w.write("a.conf", textFlow)
	w.expect(0, "check --strict -f a.conf", "note: a1.sources.r1", "kill -9", "a.conf: OK")

	w.write("a.conf", textFlow+"a1.sinks.k1.rollInterval = 5\n")
	w.expect(0, "check -f a.conf", "a.conf:12: warning:", `"sink.rollInterval"`, "with 1 warning")
	w.expect(2, "check --strict -f a.conf", "--strict")

	w.write("a.conf", textFlow+intercepting(`type = static; value = r"\d+"`))
	w.expect(0, "check -f a.conf", `a.conf:13: warning:`, `\d is read as d`)

	w.write("a.conf", textFlow+strings.ReplaceAll(textFlow, "a1.", "a2.")+"a1.sources.r1.port = x\na2.sinks.k1.type = y\n")
	var report struct {
		OK          bool
		Diagnostics []struct {
			Severity string
			Line     int
		}
	}
	must(t, json.Unmarshal([]byte(w.expect(2, "check --json -f a.conf").stdout), &report))
	var lines []int
	for _, diagnostic := range report.Diagnostics {
		if diagnostic.Severity == "error" {
			lines = append(lines, diagnostic.Line)
		}
	}
	if report.OK || len(lines) != 2 || lines[0] != 23 || lines[1] != 24 {
		t.Errorf("got %+v, want errors on lines 23 and 24", report)
	}
	if _, err := os.Stat(w.path("../state")); err == nil || len(w.glob("out/*")) > 0 {
		t.Error("check left a state folder or an output file")
	}
}

func TestTryPrintsEachEventsChannels(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.yaml", `a1:
  sources:
    r1:
      type: seq
      channels: [errors, pager]
      interceptors:
        level:
          type: regex_extractor
          regex: ^(\w+)
          serializers: s
          serializers.s.name: level
      selector: {type: multiplexing, header: level, mapping.error: errors, optional.error: pager}
  channels:
    errors: {type: memory}
    pager: {type: memory}
  sinks:
    k1: {type: logger, channel: errors}
    k2: {type: logger, channel: pager}
`)
	w.write("in.txt", "\uFEFFerror <x>\r\ninfo")
	const want = `{"headers":{"level":"error"},"body":"error <x>","channels":["errors"],"optionalChannels":["pager"]}
{"headers":{"level":"info"},"body":"info","channels":[]}
`
	if got := w.expect(0, "try -f a.yaml in.txt", "2 lines in").stdout; got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestTheReferencePageIsUpToDate(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	page, err := os.ReadFile(filepath.Join(checkout, "docs", "components.md"))
	must(t, err)
	if w.expect(0, "components --markdown").stdout != string(page) {
		t.Error(`docs/components.md is out of date; run "make docs"`)
	}
	w.expect(0, "components", "regex_filter", "spooldir")
	w.expect(0, "components org.apache.flume.sink.hdfs.HDFSEventSink", "hdfs.rollCount")
}

func TestFlumeNGsCommandLineAndLogLevels(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.mkdir("out")
	w.write("a.conf", textFlow)
	w.write("conf/flume-env.sh", "export JAVA_OPTS=-Xmx1g\n")
	w.write("conf/log4j.properties", "flume.root.logger=WARN,LOGFILE\nlog4j.rootLogger=${flume.root.logger}\n")
	must(t, os.Symlink(w.binary, w.path("flume-ng")))
	w.binary = w.path("flume-ng")

	a := w.start(strings.Fields("agent -c conf -conf-file a.conf -name a1 --no-reload-conf -Xmx512m -Dflume.monitoring.port=1 --log-level a1=info,hfds=debug --log-format json")...)
	a.stop()
	for _, want := range []string{"flume-env.sh is not read", "-Xmx512m", "flume.monitoring.port", `"part":"hfds"`} {
		if !strings.Contains(a.log(), want) {
			t.Errorf("the log lacks %q", want)
		}
	}
	for line := range strings.Lines(a.log()) {
		var entry map[string]any
		must(t, json.Unmarshal([]byte(line), &entry))
		if entry["@level"] == "info" && entry["@module"] != "a1" {
			t.Errorf("log4j.properties asks for warnings only, but: %s", line)
		}
	}
}

func TestTheSlipsOfTutorialsThatFlumeForgives(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.write("a.conf", textFlow)
	for _, command := range []string{
		"agent --conf ./conf/ -f a.conf Dflume.root.logger=INFO,console -n a1",
		"agent -c conf -Dflume.root.logger=INFO, console -f a.conf -n a1",
		"agent -c conf -Dflume.root.logger=INFO, -f a.conf",
	} {
		a := w.start(strings.Fields(command)...)
		a.awaitLog("--conf cannot be read")
		a.stop()
	}
}
