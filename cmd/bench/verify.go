//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
)

// verify returns an error unless output holds the span's records, each once and in order, and no more.
func (s span) verify(output io.Reader) error {
	same := s.same
	if same == nil {
		same = bytes.Equal
	}
	buffered := bufio.NewReaderSize(output, 1<<20)
	var got []byte
	for number, e := range s.examples {
		if len(e.want) == 0 {
			continue
		}
		got = slices.Grow(got[:0], len(e.want))[:len(e.want)]
		_, err := io.ReadFull(buffered, got)
		switch {
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
			return fmt.Errorf("wrong output: it ends at event %d of %d", number-s.first+1, s.events())
		case err != nil:
			return err
		case !same(got, e.want):
			return fmt.Errorf("wrong output: event %d is %q, not %q", number-s.first+1, got, e.want)
		}
	}
	more, err := buffered.Peek(lineBytes)
	if len(more) > 0 {
		return fmt.Errorf("wrong output: %q follows the last event", more)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}
