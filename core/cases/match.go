package cases

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/millrace/millrace/core/regex"
)

// A matcher is what a case expects of a body, a header or a reason.
type matcher interface {
	accepts(value string) bool
	// describe says what is expected, in a line.
	describe(p painter) string
	// explain gives the lines that show why a value is not accepted.
	explain(p painter, value string) []string
}

type exactly string

func (e exactly) accepts(value string) bool                { return value == string(e) }
func (e exactly) describe(p painter) string                { return p.value(string(e)) }
func (e exactly) explain(p painter, value string) []string { return p.diff(string(e), value) }

type containing string

func (c containing) accepts(value string) bool { return strings.Contains(value, string(c)) }
func (c containing) describe(p painter) string { return "text that contains " + p.value(string(c)) }
func (c containing) explain(p painter, value string) []string {
	return []string{"- " + c.describe(p), "+ " + p.value(value)}
}

type matching struct {
	source  string
	pattern *regex.Pattern
}

func (m matching) accepts(value string) bool {
	matches, err := m.pattern.NewMatcher().Matches([]byte(value))
	return matches && err == nil
}

func (m matching) describe(p painter) string { return "text that wholly matches " + p.value(m.source) }

func (m matching) explain(p painter, value string) []string {
	lines := []string{"- " + m.describe(p), "+ " + p.value(value)}
	if _, err := m.pattern.NewMatcher().Matches([]byte(value)); err != nil {
		lines = append(lines, err.Error())
	}
	return lines
}

// sameJSON pays no heed to spacing, escapes and the order of fields.
type sameJSON struct {
	// want is laid out.
	want    string
	ignored []string
}

func (s sameJSON) accepts(value string) bool {
	document, err := parseJSON(value)
	return err == nil && s.layOut(document) == s.want
}

func (s sameJSON) describe(p painter) string {
	return "the JSON " + p.value(strings.ReplaceAll(strings.TrimSpace(s.want), "\n", " "))
}

func (s sameJSON) explain(p painter, value string) []string {
	document, err := parseJSON(value)
	if err != nil {
		return []string{"- " + s.describe(p), "+ " + p.value(value), "which is not JSON: " + err.Error()}
	}
	return p.diff(s.want, s.layOut(document))
}

// layOut takes the ignored fields out of a document, and writes it a sorted field to a line.
func (s sameJSON) layOut(document any) string {
	for _, path := range s.ignored {
		removeField(document, path)
	}
	var compact, lines bytes.Buffer
	encoder := json.NewEncoder(&compact)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(document) // It holds only what was parsed as JSON.
	// Lines are not indented, which would take quadratic room in a deep document.
	_ = json.Indent(&lines, compact.Bytes(), "", "")
	return lines.String()
}

// removeField follows a path of names with dots between them, into every element of an array.
func removeField(document any, path string) {
	switch document := document.(type) {
	case []any:
		for _, element := range document {
			removeField(element, path)
		}
	case map[string]any:
		delete(document, path)
		if name, rest, isNested := strings.Cut(path, "."); isNested {
			removeField(document[name], rest)
		}
	}
}

// parseJSON keeps numbers as they are written, since a float would hide a change to a long ID.
func parseJSON(text string) (document any, err error) {
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	if err := decoder.Decode(&document); err != nil {
		return nil, err
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, errors.New("more follows the first value")
	}
	return document, nil
}
