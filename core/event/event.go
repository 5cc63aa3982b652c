// Package event holds what flows through an agent. The batch is the unit
// everywhere: one reused buffer in the record encoding of sdk/abi, with events as
// views into it, so that nothing is allocated per event.
package event

import (
	"iter"

	"github.com/millrace/millrace/sdk/abi"
)

// Limits on the size of one event, by where it comes from.
const (
	MaxFromFile    = 100_000_000
	MaxFromNetwork = 16 << 20
)

// Event is a read-only view of one event, valid until its batch changes. Its
// headers are strings with distinct names.
type Event abi.Record

// Body is the event's payload.
func (e Event) Body() []byte { return abi.Record(e).Body() }

// Time is when the agent took the event in, in milliseconds since 1970.
func (e Event) Time() int64 { return abi.Record(e).Time() }

// Header returns the value of a header, and whether the event has it.
func (e Event) Header(name string) ([]byte, bool) {
	for rest := abi.Record(e).Fields(); len(rest) > 0; {
		var found, value []byte
		if found, value, rest = rest.NextPair(); string(found) == name {
			return value, true
		}
	}
	return nil, false
}

// Headers yields each header's name and value.
func (e Event) Headers() iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		for rest := abi.Record(e).Fields(); len(rest) > 0; {
			var name, value []byte
			if name, value, rest = rest.NextPair(); !yield(name, value) {
				return
			}
		}
	}
}
