package meter

import (
	"bytes"
	"unicode"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

const (
	nameSection = "name"

	// Its subsections.
	namesOfModule    = 0
	namesOfFunctions = 1

	// The runtime repeats the module's name for every function, and both in every trace.
	maxNameLength = 200
)

func (m *rewriter) readCustomSection() {
	name := m.name()
	content := m.bytes(m.end - m.pos)
	if string(name) == nameSection {
		m.names = content
	}
}

// shiftedNames returns the content of the new name section. It is nil where
// the original's is absent or damaged: by the specification a custom section
// never makes a module invalid.
func (m *rewriter) shiftedNames() []byte {
	r := &reader{data: m.names, end: len(m.names)}
	out := leb128.AppendSized(nil, nameSection)
	for r.more() {
		switch id := r.byte(); id {
		case namesOfModule:
			r.sized(func() { out = leb128.AppendSized(append(out, id), leb128.AppendSized(nil, r.traceName())) })
		case namesOfFunctions:
			r.sized(func() {
				entries := make([]byte, 0, r.end-r.pos)
				n := r.each(func() {
					function := r.index("function", len(m.functions))
					entries = leb128.AppendSized(leb128.AppendUnsigned(entries, m.shifted(function)), r.traceName())
				})
				out = leb128.AppendSized(append(out, id), append(leb128.AppendUnsigned(nil, n), entries...))
			})
		default:
			r.bytes(r.count())
		}
	}
	if len(m.names) == 0 || r.err != nil {
		return nil
	}
	return out
}

// traceName reads a name, and returns it short and printable.
func (r *reader) traceName() []byte {
	name := r.name()
	return bytes.Map(func(c rune) rune {
		if !unicode.IsPrint(c) {
			return '?'
		}
		return c
	}, name[:min(len(name), maxNameLength)])
}
