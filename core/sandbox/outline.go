package sandbox

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

const (
	preamble = "\x00asm\x01\x00\x00\x00"

	sectionCode      = 10
	sectionData      = 11
	sectionDataCount = 12

	// trappingBody has its size, no locals, and "unreachable", which suits every signature.
	trappingBody = "\x03\x00\x00\x0b"
	// A plain data segment has no flags, and a constant for its address.
	beforeAddress, afterAddress = "\x00\x41", "\x0b"
	// maxGap is about what wazero spends on keeping a segment.
	maxGap = 128
)

// outlineOf returns a valid module without its code, which is all that wazero needs beside the
// machine code. It would otherwise validate the code at every start, and then hold on to it.
func outlineOf(valid []byte) []byte {
	outline, namesSegments := []byte(preamble), false
	for r := (leb128.Reader{Rest: valid[len(preamble):]}); len(r.Rest) > 0; {
		id, content := r.Byte(), r.Sized()
		switch {
		case id == sectionDataCount:
			namesSegments = true
		case id == sectionCode:
			count := (&leb128.Reader{Rest: content}).Unsigned()
			content = append(leb128.AppendUnsigned(nil, count), bytes.Repeat([]byte(trappingBody), count)...)
		case id == sectionData && !namesSegments:
			content = joinSegments(content)
		}
		outline = leb128.AppendSized(append(outline, id), content)
	}
	return outline
}

type segment struct {
	address int
	content []byte
}

// joinSegments returns a data section that fills a fresh memory in the same way. Go's linker
// begins a segment after every few zeros, and tens of thousands make each instance slow to start.
func joinSegments(section []byte) []byte {
	segments, plain := plainSegments(section)
	if !plain {
		return section
	}
	slices.SortFunc(segments, func(a, b segment) int { return cmp.Compare(a.address, b.address) })
	var joined []segment
	end := 0
	for _, s := range segments {
		if s.address < end {
			return section // Where they overlap, their order counts.
		}
		if len(joined) == 0 || s.address-end > maxGap {
			joined, end = append(joined, segment{address: s.address}), s.address
		}
		last := &joined[len(joined)-1]
		last.content = append(append(last.content, make([]byte, s.address-end)...), s.content...)
		end = s.address + len(s.content)
	}
	out := leb128.AppendUnsigned(nil, len(joined))
	for _, s := range joined {
		out = leb128.AppendSigned(append(out, beforeAddress...), int64(s.address))
		out = leb128.AppendSized(append(out, afterAddress...), s.content)
	}
	return out
}

func plainSegments(section []byte) (segments []segment, allPlain bool) {
	r := leb128.Reader{Rest: section}
	segments = make([]segment, r.Unsigned())
	for i := range segments {
		if string(r.Bytes(len(beforeAddress))) != beforeAddress {
			return nil, false
		}
		if segments[i].address = int(r.Signed()); segments[i].address < 0 {
			return nil, false
		}
		r.Bytes(len(afterAddress))
		segments[i].content = r.Sized()
	}
	return segments, true
}
