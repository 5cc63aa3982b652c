package meter

import (
	"fmt"
	"unicode/utf8"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// reader decodes the binary format. The first error sticks: from then on
// nothing is left to read and every method returns zero, so callers need to
// check only before they use a value as an index.
type reader struct {
	data     []byte
	pos, end int
	err      error
}

func (r *reader) more() bool { return r.pos < r.end }

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("at byte %#x: %s", r.pos, fmt.Sprintf(format, args...))
		r.end = r.pos
	}
}

func (r *reader) malformed(format string, args ...any) {
	if r.err == nil {
		r.fail("the module is malformed: %s; build or copy it again", fmt.Sprintf(format, args...))
	}
}

func (r *reader) unsupported(feature string) {
	r.fail("the module uses %s, which the sandbox does not support; build it for core WebAssembly 2.0", feature)
}

func (r *reader) byte() byte {
	if r.pos >= r.end {
		r.malformed("unexpected end")
		return 0
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *reader) peek() byte {
	if r.pos >= r.end {
		return 0
	}
	return r.data[r.pos]
}

func (r *reader) bytes(n int) []byte {
	if n > r.end-r.pos {
		r.malformed("unexpected end")
		return nil
	}
	r.pos += n
	return r.data[r.pos-n : r.pos]
}

// since returns what has been read from start on.
func (r *reader) since(start int) []byte { return r.data[start:r.pos] }

func (r *reader) u32() uint32 {
	value, size := leb128.Unsigned(r.data[r.pos:r.end])
	r.skipNumber(size)
	return value
}

// signed reads a signed integer of the given width.
func (r *reader) signed(bits int) int64 {
	value, size := leb128.Signed(r.data[r.pos:r.end], bits)
	r.skipNumber(size)
	return value
}

func (r *reader) skipNumber(size int) {
	switch {
	case size > 0:
		r.pos += size
	case size == 0:
		r.malformed("unexpected end")
	default:
		r.malformed("an integer is too large")
	}
}

// count reads a length. As every item takes a byte or more, a length beyond
// the input is refused here, before anyone allocates for it.
func (r *reader) count() int {
	n := r.u32()
	if int64(n) > int64(r.end-r.pos) {
		r.malformed("a length of %d runs past the end", n)
		return 0
	}
	return int(n)
}

// each calls read for every item of a vector, and returns their number.
func (r *reader) each(read func()) int {
	n := r.count()
	for i := 0; i < n && r.err == nil; i++ {
		read()
	}
	return n
}

// sized confines read to a length-prefixed part, all of which it must consume.
func (r *reader) sized(read func()) {
	n := r.count()
	outer := r.end
	r.end = r.pos + n
	read()
	if r.more() {
		r.malformed("%d bytes are left over", r.end-r.pos)
	}
	if r.err == nil {
		r.end = outer
	}
}

func (r *reader) name() []byte {
	text := r.bytes(r.count())
	if !utf8.Valid(text) {
		r.malformed("a name is not UTF-8")
	}
	return text
}

// index reads an index into a space that holds size items.
func (r *reader) index(space string, size int) uint32 {
	return r.within(space, r.u32(), size)
}

func (r *reader) within(space string, index uint32, size int) uint32 {
	if int64(index) >= int64(size) {
		r.malformed("%s %d does not exist", space, index)
		return 0
	}
	return index
}
