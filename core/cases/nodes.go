package cases

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/core/config"
)

// These take YAML's nodes apart. A node that is nil stands for a key that was left out.

const quoteHint = `put text in single quotes if it begins with { or [, or holds ": "`

func (r *reader) errorf(node *yaml.Node, format string, args ...any) {
	r.report.Add(config.Error, config.Position{File: r.path, Line: node.Line}, "", format, args...)
}

func isBlank(node *yaml.Node) bool { return node.Tag == "!!null" && node.Value == "" }

// text takes a value as it is written, so that 007 and null stay what they are.
func (r *reader) text(node *yaml.Node) string {
	switch {
	case node == nil:
		return ""
	case node.Kind != yaml.ScalarNode:
		r.errorf(node, "expected text; "+quoteHint)
	case isBlank(node):
		r.errorf(node, `a value is missing; write '' for empty text, and put text that begins with # in quotes`)
	}
	return node.Value
}

// list takes a single item for a list of one.
func (r *reader) list(node *yaml.Node) []*yaml.Node {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.SequenceNode:
		return node.Content
	case isBlank(node):
		r.errorf(node, "a list is missing; write [] for none")
		return nil
	}
	return []*yaml.Node{node}
}

func (r *reader) names(node *yaml.Node) (names []string) {
	for _, item := range r.list(node) {
		names = append(names, r.text(item))
	}
	return names
}

// mapping returns nil for any other node.
func (r *reader) mapping(node *yaml.Node, what string) map[string]*yaml.Node {
	if node == nil {
		return nil
	}
	if node.Kind != yaml.MappingNode {
		hint := `it takes lines of "key: value", or {} for none`
		if node.Kind == yaml.SequenceNode {
			hint = quoteHint
		}
		r.errorf(node, "this cannot be %s; %s", what, hint)
		return nil
	}
	values := map[string]*yaml.Node{}
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		if earlier := values[key]; earlier != nil {
			r.errorf(pair[0], "%.100q is given on line %d too", key, earlier.Line)
		}
		values[key] = pair[1]
	}
	return values
}

// fields is mapping for known keys. A key that is passed over would be a check that is not made.
func (r *reader) fields(node *yaml.Node, what string, known ...string) (fields map[string]*yaml.Node, ok bool) {
	if fields = r.mapping(node, what); fields == nil {
		return nil, false
	}
	ok = true
	for pair := range slices.Chunk(node.Content, 2) {
		key := pair[0].Value
		// Keys with x- are a place for anchors, as in agent files.
		if slices.Contains(known, key) || slices.Contains(known, "tests") && strings.HasPrefix(key, "x-") {
			continue
		}
		ok = false
		switch nearest := config.Suggest(key, known); {
		case nearest != "":
			r.errorf(pair[0], "unknown key %.100q; did you mean %q?", key, nearest)
		case slices.Contains(known, "name") || slices.Contains(known, "tests"):
			r.errorf(pair[0], "unknown key %.100q; %s takes %s", key, what, strings.Join(known, ", "))
		default:
			r.errorf(pair[0], "unknown key %.100q; %s takes %s; %s", key, what, strings.Join(known, ", "), quoteHint)
			return fields, false
		}
	}
	return fields, ok
}
