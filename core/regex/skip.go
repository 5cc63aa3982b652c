package regex

import (
	"bytes"
	"strings"
)

// The searches below leave the work to bytes.IndexByte, which takes 32 bytes at a step.

const (
	// maxNeedle caps the literals that go to bytes.Index, whose worst case grows with their length and
	// which cannot be interrupted.
	maxNeedle = 32

	// commonBytes are those of English text and of logs, the most frequent last.
	commonBytes = `zqjx9876543210,"-:/.kvbywgpfmucdlhrsnioate `

	// maxFew is how many bytes are looked for one after another, and fewSpan how far at a time, so
	// that one which is absent does not cost a long scan for each find of another.
	maxFew, fewSpan = 3, 256
)

// needle is a literal that is looked for by its rarest byte. Its first is often a common letter.
type needle struct {
	text   []byte
	rarest int
}

func newNeedle(text string) needle {
	n := needle{text: []byte(text[:min(len(text), maxNeedle)])}
	for i, b := range n.text {
		if strings.IndexByte(commonBytes, b) < strings.IndexByte(commonBytes, n.text[n.rarest]) {
			n.rarest = i
		}
	}
	return n
}

// index is bytes.Index, to which it gives way if the byte turns out not to be rare.
func (n *needle) index(input []byte) int {
	const freeMisses, bytesPerMiss = 4, 16
	from := 0
	for misses := 0; misses < freeMisses+from/bytesPerMiss; misses++ {
		if len(input)-from < len(n.text) {
			return -1
		}
		skip := bytes.IndexByte(input[from+n.rarest:], n.text[n.rarest])
		if skip < 0 {
			return -1
		}
		if from += skip; bytes.HasPrefix(input[from:], n.text) {
			return from
		}
		from++
	}
	if skip := bytes.Index(input[from:], n.text); skip >= 0 {
		return from + skip
	}
	return -1
}

// few lists the members of a small set, and is nil for a larger one.
func (s *byteSet) few() (members []byte) {
	for b := range 256 {
		if s.has(byte(b)) {
			members = append(members, byte(b))
		}
	}
	if len(members) > maxFew {
		return nil
	}
	return members
}

// skipToAny returns the first position from pos that holds one of the few bytes, or the end.
func skipToAny(input []byte, pos int, few []byte) int {
	for pos < len(input) {
		limit := min(pos+fewSpan, len(input))
		first := limit
		for _, b := range few {
			if skip := bytes.IndexByte(input[pos:first], b); skip >= 0 {
				first = pos + skip
			}
		}
		if pos = first; first < limit {
			break
		}
	}
	return pos
}
