package tune

import "encoding/binary"

// reader panics at the end of its bytes, which Module turns into an error.
type reader struct{ rest []byte }

func (r *reader) bytes(n int) []byte {
	taken := r.rest[:n:len(r.rest)]
	r.rest = r.rest[n:]
	return taken
}

func (r *reader) byte() byte    { return r.bytes(1)[0] }
func (r *reader) sized() []byte { return r.bytes(r.unsigned()) }

func (r *reader) unsigned() int {
	value, size := binary.Uvarint(r.rest)
	r.bytes(size - 1)
	r.byte()
	return int(value)
}

func (r *reader) signed() (value int64) {
	for shift := 0; ; shift += 7 {
		b := r.byte()
		if b < 0x80 {
			return value | int64(int8(b<<1)>>1)<<shift
		}
		value |= int64(b&0x7f) << shift
	}
}

func appendUnsigned[N int | int64](b []byte, value N) []byte {
	return binary.AppendUvarint(b, uint64(value))
}

func appendSigned(b []byte, value int64) []byte {
	for ; value < -64 || value > 63; value >>= 7 {
		b = append(b, byte(value)|0x80)
	}
	return append(b, byte(value)&0x7f)
}

func appendSized(b, content []byte) []byte {
	return append(appendUnsigned(b, len(content)), content...)
}
