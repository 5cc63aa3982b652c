package regex

import (
	"bytes"
	"math/bits"
	"slices"
	"unicode"
	"unicode/utf8"
)

// byteSet is a set of bytes with which a character may begin. It holds continuation bytes only if it
// holds every byte above ASCII, so a scan for its members never stops inside a character.
type byteSet [4]uint64

var everyByte = byteSet{^uint64(0), ^uint64(0), ^uint64(0), ^uint64(0)}

func bytesOf(members string) byteSet {
	var s byteSet
	for i := range len(members) {
		s.add(members[i])
	}
	return s
}

func (s *byteSet) add(b byte)      { s[b>>6] |= 1 << (b & 63) }
func (s *byteSet) has(b byte) bool { return s[b>>6]&(1<<(b&63)) != 0 }

// admits reports whether the input at pos is a member or the end.
func (s *byteSet) admits(input []byte, pos int) bool { return pos >= len(input) || s.has(input[pos]) }

func (s *byteSet) or(o byteSet) byteSet {
	return byteSet{s[0] | o[0], s[1] | o[1], s[2] | o[2], s[3] | o[3]}
}

func (s *byteSet) overlaps(o byteSet) bool { return s[0]&o[0]|s[1]&o[1]|s[2]&o[2]|s[3]&o[3] != 0 }

// class is a set of characters made ready for matching.
type class struct {
	set   runeSet
	first byteSet

	// skip holds the bytes that a run passes without decoding: the ASCII members, and all other bytes
	// if every other character is a member.
	skip [256]bool

	// ends is 0 for the ASCII members, and 1 for all other bytes.
	ends [256]uint8

	// stops are the characters that are not members, as in [^"], if they are few and ASCII.
	stops []byte
}

func newClass(set runeSet) *class {
	c := &class{set: slices.Clone(set)}
	for _, r := range set {
		for b := r.lo; b <= min(r.hi, unicode.MaxASCII); b++ {
			c.skip[b] = true
			c.first.add(byte(b))
		}
	}
	for b, isMember := range c.skip {
		if !isMember {
			c.ends[b] = 1
		}
	}
	if len(set) == 0 || set[len(set)-1].hi < utf8.RuneSelf {
		return c
	}
	c.first[2], c.first[3] = everyByte[2], everyByte[3]
	if last := set[len(set)-1]; last.lo <= utf8.RuneSelf && last.hi == unicode.MaxRune {
		for b := utf8.RuneSelf; b < len(c.skip); b++ {
			c.skip[b] = true
		}
		others := byteSet{^c.first[0], ^c.first[1]}
		c.stops = others.few()
	}
	return c
}

func (c *class) contains(r rune) bool {
	if r < utf8.RuneSelf {
		return c.skip[byte(r)]
	}
	return c.set.contains(r)
}

// hasASCIIAt is the part of matchAt that is small enough to be inlined.
func (c *class) hasASCIIAt(input []byte, pos int) bool {
	return pos < len(input) && input[pos] < utf8.RuneSelf && c.skip[input[pos]]
}

// matchAt returns the width of the member at pos, or 0 if there is none.
func (c *class) matchAt(input []byte, pos int) int {
	if pos < len(input) && input[pos] < utf8.RuneSelf {
		if c.skip[input[pos]] {
			return 1
		}
		return 0
	}
	if r, width := decode(input, pos); c.set.contains(r) {
		return width
	}
	return 0
}

// countASCII counts the ASCII members with which input begins, up to most. It takes eight at a
// time, since a branch for each would be mispredicted at the end of nearly every run.
func (c *class) countASCII(input []byte, most int) int {
	ends, count := &c.ends, 0
	for ; count < most && len(input)-count >= 8; count += 8 {
		b := (*[8]byte)(input[count:])
		found := uint(ends[b[0]]) | uint(ends[b[1]])<<1 | uint(ends[b[2]])<<2 | uint(ends[b[3]])<<3 |
			uint(ends[b[4]])<<4 | uint(ends[b[5]])<<5 | uint(ends[b[6]])<<6 | uint(ends[b[7]])<<7
		if found != 0 {
			return min(most, count+bits.TrailingZeros(found))
		}
	}
	for count < most && count < len(input) && ends[input[count]] == 0 {
		count++
	}
	return min(most, count)
}

// span returns the end of the run of members that begins at pos.
func (c *class) span(input []byte, pos int) int {
	if len(c.stops) == 1 {
		if n := bytes.IndexByte(input[pos:], c.stops[0]); n >= 0 {
			return pos + n
		}
		return len(input)
	}
	if c.stops != nil {
		return skipToAny(input, pos, c.stops)
	}
	for pos < len(input) {
		b := input[pos]
		if c.skip[b] {
			pos++
			continue
		}
		if b < utf8.RuneSelf {
			break
		}
		width := c.matchAt(input, pos)
		if width == 0 {
			break
		}
		pos += width
	}
	return pos
}
