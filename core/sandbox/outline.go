package sandbox

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"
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
	for rest := valid[len(preamble):]; len(rest) > 0; {
		id := rest[0]
		var content []byte
		content, rest = cutSized(rest[1:])
		switch {
		case id == sectionDataCount:
			namesSegments = true
		case id == sectionCode:
			count, _ := cutNumber(content)
			content = append(appendNumber(nil, count), bytes.Repeat([]byte(trappingBody), count)...)
		case id == sectionData && !namesSegments:
			content = joinSegments(content)
		}
		outline = appendSized(append(outline, id), content)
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
	out := appendNumber(nil, len(joined))
	for _, s := range joined {
		out = appendAddress(append(out, beforeAddress...), s.address)
		out = appendSized(append(out, afterAddress...), s.content)
	}
	return out
}

func plainSegments(section []byte) (segments []segment, allPlain bool) {
	count, rest := cutNumber(section)
	segments = make([]segment, count)
	for i := range segments {
		encoded, plain := bytes.CutPrefix(rest, []byte(beforeAddress))
		if !plain {
			return nil, false
		}
		segments[i].address, rest = cutNumber(encoded)
		// The last byte of the address holds its sign.
		if encoded[len(encoded)-len(rest)-1]&0x40 != 0 {
			return nil, false
		}
		segments[i].content, rest = cutSized(rest[len(afterAddress):])
	}
	return segments, true
}

func cutNumber(b []byte) (n int, rest []byte) {
	value, size := binary.Uvarint(b)
	return int(value), b[size:]
}

func cutSized(b []byte) (content, rest []byte) {
	size, b := cutNumber(b)
	return b[:size], b[size:]
}

func appendNumber(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

func appendSized(b, content []byte) []byte { return append(appendNumber(b, len(content)), content...) }

// appendAddress writes a signed number that is not negative.
func appendAddress(b []byte, n int) []byte {
	for ; n >= 0x40; n >>= 7 {
		b = append(b, byte(n)|0x80)
	}
	return append(b, byte(n))
}
