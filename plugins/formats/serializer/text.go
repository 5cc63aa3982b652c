package serializer

import (
	"context"

	"github.com/millrace/millrace/core/event"
)

// text needs no state, so it is its own format and encoder.
type text struct{ withHeaders, newline bool }

func (t *text) Admit(context.Context, event.Event) (Format, error) { return t, nil }

func (t *text) NewEncoder() Encoder { return t }

func (*text) Divisible() {}

func (t *text) Append(dst []byte, events []event.Event) []byte {
	for _, e := range events {
		if t.withHeaders {
			dst = appendHeaderText(dst, e)
		}
		dst = append(dst, e.Body()...)
		if t.newline {
			dst = append(dst, '\n')
		}
	}
	return dst
}

// appendHeaderText writes the headers as Java prints a map.
func appendHeaderText(dst []byte, e event.Event) []byte {
	dst = append(dst, '{')
	separator := ""
	for name, value := range e.Headers() {
		dst = append(append(dst, separator...), name...)
		dst = append(append(dst, '='), value...)
		separator = ", "
	}
	return append(dst, "} "...)
}
