package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

const maxNesting = 1000

// yamlFlattener turns nested keys into dotted ones. It works on nodes, because decoding
// would turn 0644 into 420, 1.10 into 1.1, and the sink type null into nothing.
type yamlFlattener struct {
	text
	entries []*entry
	size    int
	// hasHiddenSpace holds the numbers of the lines with a space that is not a plain one.
	hasHiddenSpace map[int]bool
}

// To YAML a non-breaking space is a letter, so it would change the nesting in silence.
var pastedLayout = regexp.MustCompile(`^(?:[ \t-]*|[^#"':]*: *)[` + nonBreakingSpaces + `]`)

func parseYAML(source text) ([]*entry, *syntaxError) {
	f := yamlFlattener{text: source}
	problem := f.eachDocument(func(root *yaml.Node) *syntaxError {
		if root.Kind != yaml.MappingNode {
			return f.errorAt(root, `expected "key: value"; a file of "key = value" lines needs a name that does not end in .yaml or .yml`)
		}
		return f.mapping("", root, 0)
	})
	if problem != nil {
		return nil, problem
	}
	return f.entries, nil
}

// eachDocument passes over the documents that are empty.
func (f *yamlFlattener) eachDocument(visit func(root *yaml.Node) *syntaxError) *syntaxError {
	f.hasHiddenSpace = map[int]bool{}
	for i, line := range f.lines {
		if !strings.ContainsAny(line, nonBreakingSpaces+invisibles) {
			continue
		}
		f.hasHiddenSpace[i+1] = true
		if pastedLayout.MatchString(line) {
			return &syntaxError{f.at(i + 1), "a non-breaking space stands where YAML needs a plain one; replace it"}
		}
	}
	decoder := yaml.NewDecoder(strings.NewReader(strings.Join(f.lines, "\n")))
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return f.explain(err)
		}
		for _, root := range document.Content {
			if root.Kind == yaml.ScalarNode && root.Value == "" {
				continue
			}
			if problem := visit(root); problem != nil {
				return problem
			}
		}
	}
}

var yamlError = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)

func (f *yamlFlattener) explain(err error) *syntaxError {
	parts := yamlError.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(parts[1]) // zero if the library names none
	reason := parts[2]
	switch {
	case strings.HasPrefix(reason, "unknown anchor"):
		// The library quotes the name, which may be a password that begins with a star.
		reason = "an alias names no anchor; put a value that begins with * in quotes"
	case strings.Contains(reason, "cannot start any token"):
		line = max(line, 1) // the library leaves out the first line's number
		reason += "; look for a tab in the indentation, or for %, @ or ` outside quotes"
	case strings.Contains(reason, "unknown escape"):
		reason += "; put a value with backslashes in single quotes"
	}
	return &syntaxError{f.at(line), "not valid YAML: " + reason}
}

func (f *yamlFlattener) mapping(prefix string, node *yaml.Node, depth int) *syntaxError {
	pairs, problem := f.pairs(node, depth)
	if problem != nil {
		return problem
	}
	for _, pair := range pairs {
		key := prefix + trimBlanks(pair.key.Value)
		if len(key) > maxKeyLength {
			return f.errorAt(pair.key, "a key is longer than the limit of %d bytes", maxKeyLength)
		}
		switch {
		case prefix == "" && strings.HasPrefix(key, "x-"): // a place for anchors, as in Compose files
		case pair.value.Kind == yaml.MappingNode:
			problem = f.mapping(key+".", pair.value, depth+1)
		default:
			problem = f.leaf(key, pair)
		}
		if problem != nil {
			return problem
		}
	}
	return nil
}

type yamlPair struct{ key, value *yaml.Node }

// pairs lists a mapping's content, including what "<<" merges into it.
func (f *yamlFlattener) pairs(node *yaml.Node, depth int) ([]yamlPair, *syntaxError) {
	if depth > maxNesting {
		return nil, f.errorAt(node, "the nesting is deeper than the limit of %d; does an anchor contain itself?", maxNesting)
	}
	if problem := f.charge(node, 0); problem != nil {
		return nil, problem
	}
	present := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		present[followAlias(node.Content[i]).Value] = true
	}
	var pairs []yamlPair
	for i := 0; i < len(node.Content); i += 2 {
		key, value := followAlias(node.Content[i]), followAlias(node.Content[i+1])
		if key.Kind != yaml.ScalarNode {
			return nil, f.errorAt(key, "a key must be plain text; put a value that begins with { or [ in quotes")
		}
		if problem := f.charge(key, len(key.Value)); problem != nil {
			return nil, problem
		}
		if key.Tag != "!!merge" {
			pairs = append(pairs, yamlPair{key, value})
			continue
		}
		for _, base := range items(value) {
			if base.Kind != yaml.MappingNode {
				return nil, f.errorAt(key, "<< takes a mapping or a list of mappings")
			}
			inherited, problem := f.pairs(base, depth+1)
			if problem != nil {
				return nil, problem
			}
			for _, pair := range inherited {
				if problem := f.charge(key, len(pair.key.Value)); problem != nil {
					return nil, problem
				}
				if !present[pair.key.Value] {
					present[pair.key.Value] = true
					pairs = append(pairs, pair)
				}
			}
		}
	}
	return pairs, nil
}

func (f *yamlFlattener) leaf(key string, pair yamlPair) *syntaxError {
	e := &entry{
		Position: f.at(pair.key.Line),
		origin:   fromYAML,
		key:      key,
		isList:   pair.value.Kind == yaml.SequenceNode,
		isQuoted: pair.value.Style&(yaml.SingleQuotedStyle|yaml.DoubleQuotedStyle) != 0,
	}
	var values []string
	for _, item := range items(pair.value) {
		if item.Kind != yaml.ScalarNode {
			return f.errorAt(item, `a list may hold only names; write components as "name:" with their keys beneath, and put a regex in quotes`)
		}
		if item.Style&yaml.TaggedStyle != 0 && item.Tag != "!!str" {
			return f.errorAt(item, "tags are not supported; put a value that begins with ! in quotes")
		}
		if problem := f.charge(item, len(item.Value)); problem != nil {
			return problem
		}
		values = append(values, item.Value)
	}
	if e.value = strings.Join(values, " "); !e.isQuoted {
		e.value = trimBlanks(e.value)
	} else if f.quotesHiddenSpace(pair.value) {
		e.remark(Warning, `holds a non-breaking or zero-width space; if it is meant, write it as an escape in double quotes: "\u00a0"`)
	}
	f.entries = append(f.entries, e)
	return f.charge(pair.key, len(key))
}

// quotesHiddenSpace looks at the line too, since the node does not say what was escaped.
func (f *yamlFlattener) quotesHiddenSpace(scalar *yaml.Node) bool {
	return f.hasHiddenSpace[scalar.Line] && strings.ContainsAny(scalar.Value, nonBreakingSpaces+invisibles)
}

// charge counts a node and its text against the limit, so that aliases of aliases end.
func (f *yamlFlattener) charge(node *yaml.Node, size int) *syntaxError {
	if f.size += size + 1; f.size > maxExpandedSize {
		return f.errorAt(node, "with its keys and aliases written out, the file is larger than the limit of %d MiB", maxExpandedSize>>20)
	}
	return nil
}

func (f *yamlFlattener) errorAt(node *yaml.Node, format string, args ...any) *syntaxError {
	return &syntaxError{f.at(node.Line), fmt.Sprintf(format, args...)}
}

// items lists a sequence's content, or any other node alone.
func items(node *yaml.Node) []*yaml.Node {
	if node.Kind != yaml.SequenceNode {
		return []*yaml.Node{node}
	}
	list := make([]*yaml.Node, len(node.Content))
	for i, item := range node.Content {
		list[i] = followAlias(item)
	}
	return list
}

func followAlias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}
