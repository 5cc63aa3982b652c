package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/dlclark/regexp2/v2"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/txtar"
	"golang.org/x/text/encoding/ianaindex"
)

// TestConformance runs cases whose answers were recorded from Apache Flume 1.11.
// testdata/conformance/README.md describes their format.
func TestConformance(t *testing.T) {
	t.Parallel()
	runCases(t, "*")
}

func TestConformanceWithNativeInterceptors(t *testing.T) {
	t.Parallel()
	runCases(t, "interceptor-*", "--stock", "native")
}

func runCases(t *testing.T, pattern string, flags ...string) {
	eachArchive(t, "conformance/"+pattern, func(t *testing.T, name string, archive *txtar.Archive) {
		w := newWorkspace(t)
		if strings.HasPrefix(name, "morphline-") {
			w.needMorphlines()
		}
		c := conformanceCase{workspace: w, flags: flags, view: view{w: w, headerMasks: map[string]*regexp2.Regexp{}}}
		c.run(archive)
	})
}

// eachArchive runs a parallel subtest for each txtar file in testdata that matches the pattern.
func eachArchive(t *testing.T, pattern string, test func(t *testing.T, name string, archive *txtar.Archive)) {
	paths, err := filepath.Glob("testdata/" + pattern + ".txtar")
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("no case matches %s", pattern)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txtar")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			archive, err := txtar.ParseFile(path)
			must(t, err)
			test(t, name, archive)
		})
	}
}

type conformanceCase struct {
	*workspace
	flags   []string
	agent   *agent
	stopped bool
	view    view
}

func (c *conformanceCase) run(archive *txtar.Archive) {
	var steps string
	var want description
	c.mkdir("out", "spool")
	for _, file := range archive.Files {
		switch file.Name {
		case "steps":
			steps = string(file.Data)
		case "want":
			must(c.t, json.Unmarshal(file.Data, &want))
		default:
			c.write(file.Name, string(file.Data))
		}
	}
	if len(want) == 0 {
		c.t.Fatal("the case wants nothing")
	}
	for line := range strings.Lines(steps) {
		if words := shellWords(line); len(words) > 0 {
			c.step(words[0], words[1:])
		}
	}

	var difference string
	asWanted := func() bool {
		difference = cmp.Diff(want, c.view.describe())
		return difference == ""
	}
	if !c.agent.eventually(asWanted) {
		c.t.Fatalf("out/ (-want +got):\n%s", difference)
	}
	// Stopping delivers whatever else the agent holds, so an event too many shows now.
	if !c.stopped {
		c.agent.stop()
	}
	if !asWanted() {
		c.t.Fatalf("out/ was as wanted, but after the agent stopped (-want +got):\n%s", difference)
	}
}

func (c *conformanceCase) step(name string, args []string) {
	optional := func(i int, otherwise string) string {
		if i < len(args) {
			return args[i]
		}
		return otherwise
	}
	switch name {
	case "start":
		command := []string{"agent", "-n", optional(1, "a1"), "-f", c.path(optional(0, "agent.conf"))}
		c.agent, c.stopped = c.start(append(command, c.flags...)...), false
	case "stop":
		c.agent.stop()
		c.stopped = true
	case "kill":
		must(c.t, c.agent.cmd.Process.Kill())
		c.agent.await("the agent to end", c.agent.hasEnded)
	case "env":
		c.setenv(args[0])

	case "tcp":
		answer := c.sendTCP(args[0], c.read(args[1]))
		if len(args) > 2 {
			c.writeBytes(args[2], []byte(answer))
		}
	case "calls":
		c.sendCalls(args[0], c.read(args[1]))
	case "refuse":
		c.holdUnserved(args[0])
	case "udp":
		c.sendUDP(args[0], c.read(args[1]))
	case "post":
		status := c.post(args[0], optional(4, "/"), optional(3, "application/json"), c.read(args[1]))
		if status != c.number(args[2]) {
			c.t.Fatalf("posting %s: status %d, want %s", args[1], status, args[2])
		}

	case "mkdir":
		c.mkdir(args...)
	case "move":
		c.move(args[0], args[1])
	case "append":
		c.appendTo(args[1], c.read(args[0]))
	case "inode":
		c.write(args[0], strings.ReplaceAll(c.read(args[0]), "@INODE@", c.inode(args[1])))
	case "mtime":
		at := time.Unix(int64(c.number(args[1])), 0)
		must(c.t, os.Chtimes(c.path(args[0]), at, at))
	case "crlf":
		c.write(args[0], strings.ReplaceAll(c.read(args[0]), "\n", "\r\n"))
	case "chomp":
		c.write(args[0], strings.TrimSuffix(c.read(args[0]), "\n"))
	case "encode":
		c.encode(args[0], args[1])

	case "wait":
		c.agent.await(args[0]+" records", func() bool { return c.view.describe().count() >= c.number(args[0]) })
	case "exists":
		c.agent.await(args[0], func() bool { return len(c.glob(args[0])) > 0 })
	case "absent":
		c.agent.await(args[0]+" to go", func() bool { return len(c.glob(args[0])) == 0 })
	case "sleep":
		time.Sleep(time.Duration(c.number(args[0])) * time.Second)

	case "per-file":
		c.view.perFile = true
	case "mask-header":
		c.view.headerMasks[args[0]] = regexp2.MustCompile(`^(?:` + c.expand(args[1]) + `)\z`)
	case "mask-path":
		c.view.pathMasks = append(c.view.pathMasks, regexp2.MustCompile(args[0]))
	default:
		c.t.Fatalf("unknown step %q", name)
	}
}

func (c *conformanceCase) number(text string) int {
	n, err := strconv.Atoi(text)
	must(c.t, err)
	return n
}

func (c *conformanceCase) encode(name, charset string) {
	encoding, err := ianaindex.IANA.Encoding(strings.Replace(charset, "latin-", "latin", 1))
	must(c.t, err)
	encoded, err := encoding.NewEncoder().Bytes([]byte(c.read(name)))
	must(c.t, err)
	c.writeBytes(name, encoded)
}

var shellWord = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

func shellWords(line string) []string {
	var words []string
	for _, match := range shellWord.FindAllStringSubmatch(line, -1) {
		words = append(words, match[1]+match[2]+match[3])
	}
	return words
}
