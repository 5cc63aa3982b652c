package lines

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	// MaxEnding is the size of the longest line ending: CRLF in UTF-16.
	MaxEnding = 4
	// PieceHeader is "true" on an event whose line goes on in the next.
	PieceHeader = "partial"
)

// Cutter finds lines in bytes that it has not decoded, by the same rules as Reader. A place
// in a growing file is then a byte offset in any character set, and costs nothing to return to.
type Cutter struct {
	layout
	plain   layout
	marked  []layout
	decoded []byte
}

// layout is how one character set stores lines.
type layout struct {
	mark, cr, lf []byte
	// decoder is nil for UTF-8.
	decoder *encoding.Decoder
}

func newLayout(charset encoding.Encoding, mark string) layout {
	// The second of two characters is free of any mark that the encoder puts first.
	encode := func(character string) []byte {
		one, _ := charset.NewEncoder().String(character) // Every character set has CR and LF.
		two, _ := charset.NewEncoder().String(character + character)
		return []byte(two[len(one):])
	}
	l := layout{mark: []byte(mark), cr: encode("\r"), lf: encode("\n")}
	if charset != unicode.UTF8 {
		l.decoder = charset.NewDecoder()
	}
	return l
}

// NewCutter returns a Cutter for files in charset, and for those with a byte order mark.
func NewCutter(charset encoding.Encoding) *Cutter {
	return &Cutter{plain: newLayout(charset, ""), marked: []layout{
		newLayout(unicode.UTF8, "\xEF\xBB\xBF"),
		newLayout(unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), "\xFF\xFE"),
		newLayout(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM), "\xFE\xFF"),
	}}
}

// Begin turns to the file that starts with head, and returns the offset of its first line.
func (c *Cutter) Begin(head []byte) int {
	c.layout = c.plain
	for _, l := range c.marked {
		if bytes.HasPrefix(head, l.mark) {
			c.layout = l
		}
	}
	if cap(c.decoded) > busySize {
		c.decoded = nil
	}
	return len(c.mark)
}

// Cut returns the first line of data, and its size with its ending. If the line does not
// end in data, it returns what there is of it, and 0.
func (c *Cutter) Cut(data []byte) (line []byte, size int) {
	end := c.index(data)
	if end < 0 {
		return bytes.TrimSuffix(data, c.cr), 0
	}
	return bytes.TrimSuffix(data[:end], c.cr), end + len(c.lf)
}

func (c *Cutter) index(data []byte) int {
	if len(c.lf) == 1 {
		return bytes.IndexByte(data, c.lf[0])
	}
	for from := 0; ; from++ {
		i := bytes.Index(data[from:], c.lf)
		if i < 0 {
			return -1
		}
		// At an odd offset these are the halves of two other characters.
		if from += i; from%len(c.lf) == 0 {
			return from
		}
	}
}

// EndsLine reports whether the bytes before a place end with a line ending.
func (c *Cutter) EndsLine(before []byte) bool { return bytes.HasSuffix(before, c.lf) }

// Next returns the first line of data, and its size with its ending, or 0 if more data is
// needed. Where isLast, the line needs no ending. One that is longer than limit comes in
// pieces, and isPiece is true for all but the last. The limit must be at least utf8.UTFMax.
func (c *Cutter) Next(data []byte, limit int, isLast bool) (line []byte, size int, isPiece bool) {
	// Nearly every line is short, whole and in UTF-8.
	if c.decoder == nil {
		if end := bytes.IndexByte(data[:min(len(data), limit)], '\n'); end > 0 && data[end-1] == '\r' {
			return data[:end-1], end + 1, false
		} else if end >= 0 {
			return data[:end], end + 1, false
		}
	}
	searched := data[:min(len(data), limit+MaxEnding)]
	line, size = c.Cut(searched)
	if size == 0 && isLast && len(searched) == len(data) {
		size = len(data)
	}
	if len(line) > limit && (size > 0 || len(searched) == limit+MaxEnding) {
		line = c.piece(line, limit)
		return line, len(line), true
	}
	return line, size, false
}

// piece returns the longest start of a line that has at most limit bytes, and does not end
// inside a character.
func (c *Cutter) piece(line []byte, limit int) []byte {
	if c.decoder == nil {
		for end := limit; end > limit-utf8.UTFMax; end-- {
			if utf8.RuneStart(line[end]) {
				return line[:end]
			}
		}
		return line[:limit]
	}
	// A decoder that expects more leaves an unfinished character unread.
	c.decoder.Reset()
	discarded := make([]byte, idleSize)
	for end := 0; ; {
		_, read, _ := c.decoder.Transform(discarded, line[end:limit], false)
		if end += read; read == 0 && end > 0 {
			return line[:end]
		} else if read == 0 {
			return line[:limit]
		}
	}
}

// Decode returns a line as UTF-8, valid until the next call.
func (c *Cutter) Decode(line []byte) []byte {
	if c.decoder == nil || len(line) == 0 {
		return line
	}
	return c.decode(line)
}

// decode is apart so that the compiler inlines Decode.
func (c *Cutter) decode(line []byte) []byte {
	c.decoded, _, _ = transform.Append(c.decoder, c.decoded[:0], line) // Decoders replace what is invalid.
	return c.decoded
}
