package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/plugins/builtin"
)

const (
	flumePage    = "../../docs/flume-components.md"
	flumePackage = "org.apache.flume"
)

// flumeRow is a row of the page's table of components.
type flumeRow struct {
	kind, state string
	// spellings are its names and its whole class names.
	spellings []string
}

func readFlumeRows(t *testing.T) (rows []flumeRow) {
	page, err := os.ReadFile(flumePage)
	if err != nil {
		t.Fatal(err)
	}
	_, table, _ := strings.Cut(string(page), "|---|---|---|---|---|\n")
	table, _, _ = strings.Cut(table, "\n\n")
	for line := range strings.Lines(table) {
		cells := strings.Split(line, "|")
		if len(cells) != 7 {
			t.Fatalf("this row does not have five cells: %s", line)
		}
		spellings := strings.NewReplacer("`.", flumePackage+".", "`", "", ",", "").Replace(cells[2] + cells[3])
		rows = append(rows, flumeRow{strings.ToLower(strings.TrimSpace(cells[1])), strings.TrimSpace(cells[4]), strings.Fields(spellings)})
	}
	return rows
}

// keyEndings has the kinds of components that are the choices of a key, with how that key ends.
var keyEndings = map[string][]string{
	"serializer":         {"serializer", "hdfs.writeFormat", "serializers.*.type"},
	"deserializer":       {"deserializer"},
	"handler":            {"handler", "handlerClass"},
	"path manager":       {"pathManager"},
	"index name builder": {"indexNameBuilder"},
	"entity parser":      {"entityParser"},
	"failure policy":     {"failurePolicy"},
}

// knownType is a name that the binary answers to.
type knownType struct {
	component.Info
	kind, state string
}

func knownTypes() (known []knownType) {
	for _, entry := range catalogue() {
		known = append(known, knownType{entry.Info, entry.kind, "Built"})
		for _, key := range entry.keys {
			var kind string
			for candidate, endings := range keyEndings {
				if slices.ContainsFunc(endings, func(ending string) bool { return strings.HasSuffix("."+key.Name, "."+ending) }) {
					kind = candidate
				}
			}
			for _, choice := range key.Choices {
				state := "Built"
				if choice.Refusal != "" {
					state = "Refused"
				}
				known = append(known, knownType{component.Info{Name: choice.Name, Aliases: choice.Aliases}, kind, state})
			}
		}
	}
	// The agent asks these first.
	for kind, types := range builtin.Registry.Absent {
		for _, info := range types {
			known = slices.Insert(known, 0, knownType{info, kind, "Refused"})
		}
	}
	return known
}

func stateOf(t *testing.T, known []knownType, kind, spelling string) string {
	var problem string
	switch kind {
	case "monitoring":
		if err := refuseMonitoring(map[string]string{"flume.monitoring.type": spelling}); err != nil {
			problem = err.Error()
		}
	case "config filter":
		problem = problemOfFilter(t, spelling)
	default:
		if i := slices.IndexFunc(known, func(k knownType) bool { return k.kind == kind && k.Is(spelling) }); i >= 0 {
			return known[i].state
		}
		return "unknown"
	}
	switch {
	case problem == "":
		return "Built"
	case strings.Contains(problem, "unknown"), strings.Contains(problem, "cannot be loaded"):
		return "unknown"
	}
	return "Refused"
}

func problemOfFilter(t *testing.T, spelling string) string {
	path, report := filepath.Join(t.TempDir(), "a.conf"), new(config.Report)
	text := "a1.channels = c1\na1.configfilters = f1\na1.configfilters.f1.command = true\na1.configfilters.f1.type = " + spelling
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	config.Load(path, config.Options{SkipCommands: true}, report).Agent("a1")
	for _, diagnostic := range report.Diagnostics() {
		if diagnostic.Severity == config.Error && diagnostic.Path == "a1.configfilters.f1" {
			return diagnostic.Message
		}
	}
	return ""
}

func TestEachOfFlumesComponentsHasTheStateThatThePageGives(t *testing.T) {
	known := knownTypes()
	for _, row := range readFlumeRows(t) {
		want := strings.Replace(row.state, "Replaced", "Built", 1)
		for _, spelling := range row.spellings {
			if got := stateOf(t, known, row.kind, spelling); got != want {
				t.Errorf("the %s %s is %s, but %s says %s", row.kind, spelling, got, flumePage, row.state)
			}
		}
	}
}

func TestThePageHasEachClassOfFlumesThatIsKnown(t *testing.T) {
	listed := map[string]bool{}
	for _, row := range readFlumeRows(t) {
		for _, spelling := range row.spellings {
			listed[spelling] = true
		}
	}
	for _, known := range knownTypes() {
		for _, spelling := range slices.Concat([]string{known.Name}, known.Aliases) {
			if strings.Contains(spelling, ".flume.") && !listed[spelling] {
				t.Errorf("%s lacks %s", flumePage, spelling)
			}
		}
	}
}
