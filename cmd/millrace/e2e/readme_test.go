package e2e

import (
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// readmeCommand finds the lines of shell blocks, and commands within sentences.
var readmeCommand = regexp.MustCompile("(?s)```sh\n(.*?)```|`((?:make|millrace|go|telnet) [^`]*)`")

func readmeCommands(t *testing.T) (commands [][]string) {
	text, err := os.ReadFile(checkout + "/README.md")
	must(t, err)
	for _, match := range readmeCommand.FindAllStringSubmatch(string(text), -1) {
		for line := range strings.Lines(match[1] + strings.ReplaceAll(match[2], "\n", " ")) {
			line, _, _ = strings.Cut(line, "#")
			if words := strings.Fields(line); len(words) > 0 {
				commands = append(commands, words)
			}
		}
	}
	return commands
}

// Only ports and the home folder are changed, since those may be the developer's.
func TestEveryCommandOfTheReadmeWorks(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	must(t, os.CopyFS(w.path("configs"), os.DirFS(checkout+"/configs")))
	local := strings.NewReplacer("44444", "@PORT@", "9090", "@PORT2@", "~", w.dir)
	for _, name := range []string{"conf/flume.conf", "configs/managers/flume.conf"} {
		w.write(name, local.Replace(w.read("configs/managers/flume.conf")))
	}
	w.setenv("PWD=" + w.dir) // A shell sets it.
	var running *agent
	for _, words := range readmeCommands(t) {
		line := local.Replace(strings.Join(words, " "))
		switch words = strings.Fields(w.expand(line)); words[0] + " " + words[1] {
		case "make test": // This is it.
		case "make demo", "make demo-tiers", "make install":
			must(t, inCheckout(exec.Command("make", append(words[1:], "DESTDIR=", "BIN="+w.path("built"))...)))
		case "make bench":
			must(t, inCheckout(exec.Command("make", "bench", "BIN="+w.path("built"), "BENCH=--jobs pass --contenders millrace --rounds 1 --scale 0.01 --dir "+w.path("bench"))))
		case "go install":
			install := exec.Command("go", words[1:]...)
			install.Env = append(os.Environ(), "GOBIN="+w.path("gobin"))
			must(t, inCheckout(install))
		case "millrace agent":
			if running != nil {
				running.stop()
			}
			w.binary = w.path(".local/bin/millrace")
			running = w.start(words[1:]...)
		case "telnet 127.0.0.1":
			w.sendTCP("@PORT@", w.read("configs/managers/rows.csv"))
		default:
			if words[0] != "millrace" {
				t.Fatalf("this test cannot run %q", line)
			}
			w.expect(0, strings.Join(words[1:], " "))
		}
	}
	running.stop()
	if got := w.contents("warehouse/managers/*"); got == "" || strings.Contains(got, "developer") {
		t.Errorf("the rows that were typed gave %q", got)
	}
}

// The tests that run the flows name their files. This one notices a file that none of them names.
func TestNoFileInConfigsIsLeftOutOfTheTests(t *testing.T) {
	t.Parallel()
	sources, err := filepath.Glob("*_test.go")
	must(t, err)
	read := func(names ...string) (all string) {
		for _, name := range names {
			content, err := os.ReadFile(name)
			must(t, err)
			all += string(content)
		}
		return all
	}
	tests := read(sources...)
	must(t, fs.WalkDir(os.DirFS(checkout), "configs", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.Contains(tests, name) {
			return err
		}
		folder := path.Dir(name)
		switch {
		case entry.Name() == "tests.yaml" && strings.Contains(tests, "configs/*/"+entry.Name()):
		case path.Base(folder) == "samples" && strings.Contains(tests, folder+`"`):
		case path.Base(folder) == "samples" || !strings.Contains(read(filepath.Join(checkout, folder, "flume.conf")), name):
			t.Errorf("no test runs %s, nor an agent file that names it", name)
		}
		return nil
	}))
}
