package solr

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/millrace/millrace/core/charset"
)

// Schema is the names of a collection's fields.
type Schema struct {
	// UniqueKey is empty if there is none.
	UniqueKey string

	fields map[string]bool
	// A dynamic field is a pattern with a star at one end.
	prefixes, suffixes []string
}

// Has reports whether a name is that of a field, or fits a dynamic one.
func (s *Schema) Has(name []byte) bool {
	return s.fields[string(name)] ||
		slices.ContainsFunc(s.prefixes, func(p string) bool { return len(name) >= len(p) && string(name[:len(p)]) == p }) ||
		slices.ContainsFunc(s.suffixes, func(p string) bool { return len(name) >= len(p) && string(name[len(name)-len(p):]) == p })
}

// Equal reports whether two schemas, which may be nil, declare the same.
func (s *Schema) Equal(other *Schema) bool {
	if s == nil || other == nil {
		return s == other
	}
	return s.UniqueKey == other.UniqueKey && maps.Equal(s.fields, other.fields) &&
		slices.Equal(s.prefixes, other.prefixes) && slices.Equal(s.suffixes, other.suffixes)
}

// declarations are a schema as the Schema API gives it, or the inside of an XML element.
type declarations struct {
	UniqueKey     string  `xml:"uniqueKey"`
	Fields        []field `xml:"field"`
	DynamicFields []field `xml:"dynamicField"`

	// Until Solr 4.8 the fields had to stand in an element of their own.
	Groups   []declarations `xml:"fields" json:"-"`
	Includes []struct{}     `xml:"include" json:"-"`
}

type field struct {
	Name string `xml:"name,attr"`
}

func (d *declarations) schema() *Schema {
	s := &Schema{UniqueKey: strings.TrimSpace(d.UniqueKey), fields: map[string]bool{}}
	for _, field := range d.Fields {
		s.fields[field.Name] = true
	}
	for _, field := range d.DynamicFields {
		if suffix, isSuffix := strings.CutPrefix(field.Name, "*"); isSuffix {
			s.suffixes = append(s.suffixes, suffix)
		} else {
			s.prefixes = append(s.prefixes, strings.TrimSuffix(field.Name, "*"))
		}
	}
	return s
}

// ParseSchema reads a schema.xml or a managed-schema.
func ParseSchema(text []byte) (*Schema, error) {
	decoder := xml.NewDecoder(transform.NewReader(bytes.NewReader(text), unicode.BOMOverride(transform.Nop)))
	decoder.CharsetReader = func(name string, input io.Reader) (io.Reader, error) {
		if strings.EqualFold(name, "UTF-16") {
			return input, nil
		}
		encoding, err := charset.Lookup(name)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	var all declarations
	if err := decoder.Decode(&all); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	for _, group := range all.Groups {
		all.Fields, all.DynamicFields = append(all.Fields, group.Fields...), append(all.DynamicFields, group.DynamicFields...)
		all.Includes = append(all.Includes, group.Includes...)
	}
	switch {
	case len(all.Includes) > 0:
		return nil, errors.New("it includes other files, which are not read")
	case len(all.Fields) == 0:
		return nil, errors.New("it declares no field")
	}
	return all.schema(), nil
}
