// Package serializer turns events into the bytes of a file: text, Avro container files,
// SequenceFiles, and any of the first two as a compressed stream.
//
// An event is judged before it is given a file, so one that can never be written harms
// no other. Encoding then cannot fail.
package serializer

import (
	"context"

	"github.com/millrace/millrace/core/event"
)

// Serializer is a way of writing events. One goroutine may use it at a time.
type Serializer interface {
	// Admit returns the format of the files that can hold the event. The error is an
	// *UnfitError if there never will be any, and otherwise worth a retry.
	Admit(ctx context.Context, e event.Event) (Format, error)
}

// Format is a kind of file. Events may share a file if their formats are equal.
type Format interface {
	NewEncoder() Encoder
}

// Encoder makes the bytes of one file. Those of different files may run at once.
type Encoder interface {
	// Append appends the file's next bytes, which hold admitted events. The file is
	// complete after every call.
	Append(dst []byte, events []event.Event) []byte
}

// Divisible is an Encoder whose bytes are the same however the events are divided among calls.
type Divisible interface{ Divisible() }

// UnfitError says why an event can never be written.
type UnfitError struct{ Reason error }

func (e *UnfitError) Error() string { return e.Reason.Error() }
