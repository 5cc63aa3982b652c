package leb128

// Reader is for a module that is known to be well formed, and panics on any other.
type Reader struct{ Rest []byte }

// Bytes takes the next n.
func (r *Reader) Bytes(n int) []byte {
	taken := r.Rest[:n:len(r.Rest)]
	r.Rest = r.Rest[n:]
	return taken
}

// Byte takes one.
func (r *Reader) Byte() byte { return r.Bytes(1)[0] }

// Sized takes a size, and returns that many bytes.
func (r *Reader) Sized() []byte { return r.Bytes(r.Unsigned()) }

// Unsigned takes a number of up to 32 bits.
func (r *Reader) Unsigned() int {
	value, size := Unsigned(r.Rest)
	r.skipNumber(size)
	return int(value)
}

// Signed takes a number of up to 64 bits.
func (r *Reader) Signed() int64 {
	value, size := Signed(r.Rest, 64)
	r.skipNumber(size)
	return value
}

func (r *Reader) skipNumber(size int) {
	if size <= 0 {
		panic("a number is cut short or too large")
	}
	r.Rest = r.Rest[size:]
}
