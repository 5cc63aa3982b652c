package e2e

import (
	"encoding/base64"
	"encoding/json"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
)

// TestMorphlineCases runs cases whose answers were recorded from Kite 1.1.
// testdata/morphline/README.md describes their format.
func TestMorphlineCases(t *testing.T) {
	t.Parallel()
	runMorphCases(t)
}

func TestMorphlineCasesRunNatively(t *testing.T) {
	t.Parallel()
	runMorphCases(t, "--stock", "native")
}

func TestConformanceWithNativeMorphlines(t *testing.T) {
	t.Parallel()
	runCases(t, "morphline-*", "--stock", "native")
}

var warmMorphline sync.Once

func newMorphWorkspace(t *testing.T) *workspace {
	t.Helper()
	w := newWorkspace(t)
	w.needMorphlines()
	return w
}

// needMorphlines has the morphline modules compiled once, not by each test that starts first.
func (w *workspace) needMorphlines() {
	w.t.Helper()
	warmMorphline.Do(func() {
		for _, commands := range []string{`{ readLine {} }`, `{ readAvroContainer {} }`} {
			w.write("../warm.morphline", morphline(commands))
			w.warm("morph", "../warm.morphline", "-")
		}
	})
}

func morphline(commands string) string {
	return "morphlines : [{ id : main, commands : [\n" + commands + "\n] }]\n"
}

func runMorphCases(t *testing.T, flags ...string) {
	eachArchive(t, "morphline/*", func(t *testing.T, _ string, archive *txtar.Archive) {
		w := newMorphWorkspace(t)
		for _, file := range archive.Files {
			name, isEncoded := strings.CutSuffix(file.Name, ".base64")
			if isEncoded {
				decoded, err := base64.StdEncoding.DecodeString(string(file.Data))
				must(t, err)
				file.Data = decoded
			}
			w.writeBytes(name, file.Data)
		}
		args := append(append([]string{"morph"}, flags...), shellWords(w.read("args"))...)
		checkMorph(t, w.run(append(args, "./morphline.conf", "input")...), w.read("want"))
	})
}

func checkMorph(t *testing.T, got result, want string) {
	status := 0
	if strings.TrimSpace(want) == "refused" {
		status, want = 2, ""
	} else if strings.Contains(want, `"#status":"exception"`) {
		status = 1
	}
	if got.status != status || status != 0 && got.stderr == "" || strings.Contains(got.stderr, "goroutine ") {
		t.Errorf("exit status %d, want %d:\n%s", got.status, status, got.stderr)
	}
	if difference := cmp.Diff(morphLines(t, want), morphLines(t, got.stdout), cmp.Comparer(sameNumber)); difference != "" {
		t.Errorf("(-want +got):\n%s%s", difference, got.stderr)
	}
}

func morphLines(t *testing.T, text string) (lines []map[string]any) {
	for line := range strings.Lines(text) {
		var object map[string]any
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.UseNumber()
		must(t, decoder.Decode(&object))
		delete(object, "#error")
		lines = append(lines, object)
	}
	return lines
}

// sameNumber tells 1 from 1.0, but not 1.0E10 from 10000000000.0.
func sameNumber(a, b json.Number) bool {
	if !strings.ContainsAny(string(a), ".eE") || !strings.ContainsAny(string(b), ".eE") {
		return a == b
	}
	x, _ := strconv.ParseFloat(string(a), 64)
	y, _ := strconv.ParseFloat(string(b), 64)
	return x == y
}
