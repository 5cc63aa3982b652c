package cases

import (
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/core/config"
)

// reader goes on after a mistake, so that one run reports them all.
type reader struct {
	path   string
	report *config.Report
	// files are the contents that "file:" has named so far.
	files map[string]string
}

// Read reads a file of cases. If it has mistakes, Read reports them and returns nil.
func Read(path string, report *config.Report) *File {
	earlier := report.Count(config.Error)
	root := config.ReadYAML(path, report)
	if root == nil {
		return nil
	}
	r := &reader{path: path, report: report, files: map[string]string{}}
	if file := r.file(root); report.Count(config.Error) == earlier {
		return file
	}
	return nil
}

func (r *reader) file(root *yaml.Node) *File {
	if root.Kind != yaml.MappingNode {
		r.errorf(root, `expected a file of cases, with "flow:" and "tests:"; an agent file is named in it, or with -f`)
		return nil
	}
	fields, ok := r.fields(root, "the file", "flow", "agent", "source", "ignoreHeaders", "tests")
	file := &File{Agent: r.text(fields["agent"])}
	if flow := r.text(fields["flow"]); flow != "" {
		file.Flow = r.beside(flow)
	}
	defaults := Case{Source: r.text(fields["source"]), ignoredHeaders: r.names(fields["ignoreHeaders"])}
	tests := r.list(fields["tests"])
	if ok && len(tests) == 0 {
		r.errorf(root, `the file has no case; list them under "tests:"`)
	}
	lines := map[string]int{}
	for _, node := range tests {
		c := r.test(node, defaults)
		if line, isTaken := lines[c.Name]; isTaken && c.Name != "" {
			r.errorf(node, "the case on line %d has this name too", line)
		}
		lines[c.Name] = node.Line
		file.Cases = append(file.Cases, c)
	}
	return file
}

func (r *reader) test(node *yaml.Node, c Case) *Case {
	fields, ok := r.fields(node, "a case", "name", "source", "from", "ignoreHeaders", "in", "out", "dropped", "failed")
	c.Position = config.Position{File: r.path, Line: node.Line}
	c.Name, c.From = r.text(fields["name"]), r.text(fields["from"])
	if source := fields["source"]; source != nil {
		c.Source = r.text(source)
	}
	c.ignoredHeaders = slices.Concat(c.ignoredHeaders, r.names(fields["ignoreHeaders"]))
	for _, input := range r.list(fields["in"]) {
		c.In = append(c.In, r.input(input))
	}
	c.out = r.events(fields["out"], "body", "headers", "channels")
	c.failed = r.events(fields["failed"], "body", "headers", "at", "reason")
	c.dropped, c.listsDropped = r.events(fields["dropped"], "body", "headers"), fields["dropped"] != nil
	if !ok {
		return &c
	}
	if c.Name == "" {
		r.errorf(node, `the case needs a "name"`)
	}
	if len(c.In) == 0 {
		r.errorf(node, `the case sends no event, so it asserts nothing; list some under "in"`)
	}
	if fields["out"] == nil && len(c.failed)+len(c.dropped) == 0 {
		r.errorf(node, `the case asserts nothing; list events under "out", "dropped" or "failed"`)
	}
	return &c
}

func (r *reader) input(node *yaml.Node) Input {
	input := Input{line: node.Line, Headers: map[string]string{}}
	if node.Kind == yaml.ScalarNode {
		input.Body = r.text(node)
		return input
	}
	fields, _ := r.fields(node, "an event", "body", "headers")
	if body := fields["body"]; body != nil {
		input.Body = r.bytes(body)
	}
	for name, value := range r.mapping(fields["headers"], `"headers"`) {
		input.Headers[name] = r.bytes(value)
	}
	return input
}

func (r *reader) events(list *yaml.Node, keys ...string) (events []*expected) {
	for _, node := range r.list(list) {
		e := &expected{line: node.Line}
		if events = append(events, e); node.Kind == yaml.ScalarNode {
			e.body = r.matcher(node)
			continue
		}
		fields, ok := r.fields(node, "an event", keys...)
		if ok && len(fields) == 0 {
			r.errorf(node, "the event asserts nothing; give one of: %s", strings.Join(keys, ", "))
		}
		e.body, e.interceptor, e.reason = r.matcher(fields["body"]), r.matcher(fields["at"]), r.matcher(fields["reason"])
		if headers := fields["headers"]; headers != nil {
			e.headers = map[string]matcher{}
			for name, value := range r.mapping(headers, `"headers"`) {
				e.headers[name] = r.matcher(value)
			}
		}
		if channels := fields["channels"]; channels != nil {
			// An agent file has them on one line.
			if e.channels = strings.Fields(strings.Join(r.names(channels), " ")); len(e.channels) == 0 {
				r.errorf(channels, `an event that no channel gets counts as dropped; list it under "dropped"`)
			}
		}
	}
	return events
}

// beside resolves a path from the folder of the file.
func (r *reader) beside(path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(r.path), path)
}
