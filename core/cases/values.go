package cases

import (
	"encoding/base64"
	"encoding/json"
	"io"
	"os"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/regex"
)

// bytes reads a value that is given in full.
func (r *reader) bytes(node *yaml.Node) string {
	if node.Kind == yaml.ScalarNode {
		return r.text(node)
	}
	form, value, _ := r.form(node, "file", "base64")
	return r.load(form, value)
}

// form returns the one key that says how a value is given, or "" after a mistake.
func (r *reader) form(node *yaml.Node, keys ...string) (form string, value, ignore *yaml.Node) {
	fields, ok := r.fields(node, "a value", keys...)
	if !ok {
		return "", nil, nil
	}
	if ignore = fields["ignore"]; fields["json"] != nil {
		delete(fields, "ignore")
	}
	for form, value := range fields {
		if len(fields) == 1 && form != "ignore" {
			return form, value, ignore
		}
	}
	r.errorf(node, "a value takes just one of: %s", strings.Replace(strings.Join(keys, ", "), ", ignore", " (which may have ignore)", 1))
	return "", nil, nil
}

func (r *reader) load(form string, value *yaml.Node) string {
	text := r.text(value)
	switch form {
	case "base64":
		decoded, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text), ""))
		if err != nil {
			r.errorf(value, "%v", err)
		}
		return string(decoded)
	case "file":
		path := r.beside(text)
		if _, isKnown := r.files[path]; !isKnown {
			r.files[path] = r.readFile(value, path)
		}
		return r.files[path]
	}
	return ""
}

func (r *reader) readFile(node *yaml.Node, path string) string {
	var content strings.Builder
	file, err := os.Open(path)
	if err == nil {
		defer file.Close()
		_, err = io.Copy(&content, io.LimitReader(file, event.MaxFromFile+1))
	}
	if err != nil {
		r.errorf(node, "%v; a path starts at the folder of the cases", err)
	} else if content.Len() > event.MaxFromFile {
		r.errorf(node, "%s is larger than the limit of %d MB for an event", path, event.MaxFromFile/1_000_000)
	}
	return content.String()
}

// matcher reads a value that is expected.
func (r *reader) matcher(node *yaml.Node) matcher {
	switch {
	case node == nil:
		return nil
	case node.Kind == yaml.ScalarNode:
		return exactly(r.text(node))
	}
	switch form, value, ignore := r.form(node, "file", "base64", "contains", "matches", "json", "ignore"); form {
	case "contains":
		part := r.text(value)
		if part == "" {
			r.errorf(value, "every value contains empty text, so this asserts nothing")
		}
		return containing(part)
	case "matches":
		pattern, err := regex.Compile(r.text(value))
		if err != nil {
			r.errorf(value, "%v", err)
		}
		return matching{value.Value, pattern}
	case "json":
		same := sameJSON{ignored: r.names(ignore)}
		if value.Kind != yaml.ScalarNode {
			same.want = same.layOut(r.jsonValue(value))
		} else if document, err := parseJSON(r.text(value)); err != nil {
			r.errorf(value, "not valid JSON: %v", err)
		} else {
			same.want = same.layOut(document)
		}
		return same
	default:
		return exactly(r.load(form, value))
	}
}

// jsonValue reads JSON that is written as part of the YAML.
func (r *reader) jsonValue(node *yaml.Node) any {
	switch {
	case node.Kind == yaml.MappingNode:
		object := map[string]any{}
		for name, value := range r.mapping(node, "JSON") {
			object[name] = r.jsonValue(value)
		}
		return object
	case node.Kind == yaml.SequenceNode:
		array := []any{}
		for _, item := range node.Content {
			array = append(array, r.jsonValue(item))
		}
		return array
	case node.Style == 0 && json.Valid([]byte(node.Value)):
		return json.RawMessage(node.Value)
	}
	return r.text(node)
}
