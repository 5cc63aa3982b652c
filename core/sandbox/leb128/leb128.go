// Package leb128 reads and writes the numbers of WebAssembly's binary format, and the parts that
// follow their size. The unsigned form is encoding/binary's Uvarint, but the signed one is not its Varint.
package leb128

import "encoding/binary"

// AppendUnsigned takes a value that is not negative.
func AppendUnsigned[N int | int64 | uint32](b []byte, value N) []byte {
	return binary.AppendUvarint(b, uint64(value))
}

// AppendSigned writes the shortest form.
func AppendSigned(b []byte, value int64) []byte {
	for ; value < -0x40 || value >= 0x40; value >>= 7 {
		b = append(b, byte(value)|0x80)
	}
	return append(b, byte(value)&0x7f)
}

// AppendSized writes content after its size.
func AppendSized[T ~string | []byte](b []byte, content T) []byte {
	return append(AppendUnsigned(b, len(content)), content...)
}

// Unsigned decodes the 32-bit number that b begins with. As with binary.Uvarint, size is 0 if b
// ends too soon, and negative if the number is too large or too long.
func Unsigned(b []byte) (value uint32, size int) {
	wide, size := binary.Uvarint(b)
	if size > binary.MaxVarintLen32 || wide>>32 != 0 {
		return 0, -1
	}
	return uint32(wide), size
}

// Signed is Unsigned for a signed number of the given width.
func Signed(b []byte, bits int) (value int64, size int) {
	for shift := 0; shift < bits; shift += 7 {
		if size == len(b) {
			return 0, 0
		}
		next := b[size]
		if size++; next >= 0x80 {
			value |= int64(next&0x7f) << shift
			continue
		}
		top := int64(int8(next<<1) >> 1)
		if sign := top >> (bits - shift - 1); sign != 0 && sign != -1 {
			break
		}
		return value | top<<shift, size
	}
	return 0, -1
}
