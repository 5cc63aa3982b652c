package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace/millrace/core/event"
)

func newEncoder(to io.Writer) *json.Encoder {
	encoder := json.NewEncoder(to)
	encoder.SetEscapeHTML(false)
	return encoder
}

// printableJSONLine also escapes what JSON allows and a terminal would obey.
func printableJSONLine(value any) (line []byte) {
	var encoded bytes.Buffer
	_ = newEncoder(&encoded).Encode(value) // It is given only types that encode.
	for _, r := range strings.TrimSuffix(encoded.String(), "\n") {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			line = fmt.Appendf(line, `\u%04x`, r)
		} else {
			line = utf8.AppendRune(line, r)
		}
	}
	return append(line, '\n')
}

// eventJSON is an event as the commands print it. What is not UTF-8 comes as base64,
// so that no byte is lost.
type eventJSON struct {
	Headers       map[string]string `json:"headers"`
	HeadersBase64 map[string][]byte `json:"headersBase64,omitempty"`
	Body          *string           `json:"body,omitempty"`
	BodyBase64    []byte            `json:"bodyBase64,omitempty"`
}

func newEventJSON(e event.Event) eventJSON {
	shown := eventJSON{Headers: map[string]string{}, HeadersBase64: map[string][]byte{}}
	for name, value := range e.Headers() {
		if utf8.Valid(value) {
			shown.Headers[string(name)] = string(value)
		} else {
			shown.HeadersBase64[string(name)] = value
		}
	}
	if utf8.Valid(e.Body()) {
		shown.Body = new(string(e.Body()))
	} else {
		shown.BodyBase64 = e.Body()
	}
	return shown
}
