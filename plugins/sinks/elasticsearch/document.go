package elasticsearch

import (
	"bytes"
	"time"
	"unicode/utf8"
	"unsafe"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/formats/jsonscan"
	"github.com/millrace/millrace/sdk/settings"
)

type documentConfig struct {
	Serializer serializer `key:"serializer" default:"logstash" help:"logstash puts the body in @message and the headers under @fields. dynamic puts it in body, with the headers beside it."`
	EmbedJSON  bool       `key:"embedJson" default:"true" help:"Whether a body or header that is a JSON object is indexed as one, or as text like any other."`
}

type serializer string

const logstash serializer = "logstash"

func (serializer) Choices() []settings.Choice {
	return []settings.Choice{
		{Name: string(logstash), Aliases: []string{flumePackage + "ElasticSearchLogStashEventSerializer"}},
		{Name: "dynamic", Aliases: []string{flumePackage + "ElasticSearchDynamicSerializer"}},
	}
}

// lifted are the headers that Logstash's format repeats at the top.
var lifted = [...]struct{ header, field string }{
	{"source", "@source"}, {"type", "@type"}, {"host", "@source_host"}, {"src_path", "@source_path"},
}

// documents writes events as JSON, each on one line.
type documents struct {
	documentConfig
	scanner jsonscan.Scanner
}

func (d *documents) append(dst []byte, e event.Event, at int64) []byte {
	if d.Serializer != logstash {
		dst = d.appendValue(append(dst, `{"body":`...), e.Body())
		return append(d.appendHeaders(dst, e), '}')
	}
	dst = d.appendValue(append(dst, `{"@message":`...), e.Body())
	dst = time.UnixMilli(at).UTC().AppendFormat(append(dst, `,"@timestamp":`...), `"2006-01-02T15:04:05.000Z"`)
	for _, l := range lifted {
		// As in Flume, a header that has the field's own name keeps the field out.
		if value := filled(e, l.header); value != nil && filled(e, l.field) == nil {
			dst = d.appendValue(append(jsonscan.AppendQuoted(append(dst, ','), l.field), ':'), value)
		}
	}
	return append(d.appendHeaders(append(dst, `,"@fields":{`...), e), "}}"...)
}

// appendHeaders adds members to the object that is open.
func (d *documents) appendHeaders(dst []byte, e event.Event) []byte {
	for name, value := range e.Headers() {
		if dst[len(dst)-1] != '{' {
			dst = append(dst, ',')
		}
		dst = d.appendValue(append(appendText(dst, name), ':'), value)
	}
	return dst
}

// appendValue embeds only what is one whole object, so that no value reaches beyond its field.
func (d *documents) appendValue(dst, value []byte) []byte {
	if d.scanner.Reset(value); !d.EmbedJSON || d.scanner.Peek() != '{' {
		return appendText(dst, value)
	}
	object := d.scanner.Value()
	if d.scanner.Finish() != nil {
		return appendText(dst, value)
	}
	// JSON has line ends only between its tokens, and the bulk API ends a document at one.
	for line := range bytes.Lines(validUTF8(object)) {
		dst = append(dst, bytes.TrimRight(line, "\r\n")...)
	}
	return dst
}

func appendText(dst, text []byte) []byte {
	text = validUTF8(text)
	return jsonscan.AppendQuoted(dst, unsafe.String(unsafe.SliceData(text), len(text))) // Spares a copy; nothing keeps the string.
}

func validUTF8(text []byte) []byte {
	if utf8.Valid(text) {
		return text
	}
	return bytes.ToValidUTF8(text, []byte("\uFFFD"))
}

// filled returns a header's value, or nil if it is missing or blank.
func filled(e event.Event, name string) []byte {
	if value, _ := e.Header(name); len(bytes.TrimSpace(value)) > 0 {
		return value
	}
	return nil
}
