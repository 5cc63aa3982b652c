package serializer

import (
	"context"
	"slices"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/sdk/abi"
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
	// A header's text is shorter than its encoding, and a block may reach beyond it.
	room, at := slices.Grow(dst, len(e)+blockSize), len(dst)
	room = room[:cap(room)]
	room[at] = '{'
	at++
	for rest := abi.Record(e).Fields(); len(rest) > 0; {
		name, value, next := rest.NextPair()
		at += copyShort(room[at:], rest[abi.FieldHeaderSize:], len(name))
		room[at] = '='
		at += 1 + copyShort(room[at+1:], rest[abi.FieldHeaderSize+len(name):], len(value))
		if rest = next; len(rest) > 0 {
			room[at], room[at+1] = ',', ' '
			at += 2
		}
	}
	return append(room[:at], "} "...)
}

const blockSize = 32

// copyShort copies size bytes, and perhaps some that follow. A block of fixed size needs no call.
func copyShort(dst, src []byte, size int) int {
	if size <= blockSize && len(src) >= blockSize {
		block := [blockSize]byte(src)
		*(*[blockSize]byte)(dst) = block
		return size
	}
	return copy(dst, src[:size])
}
