// Package sandboxtest assembles small guests, for tests that need one to do what no
// SDK would let it.
package sandboxtest

import (
	"encoding/binary"
	"strings"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// Code is encoded instructions, or any other part of a module.
type Code string

// Instructions without operands.
const (
	Unreachable Code = "\x00"
	End         Code = "\x0b"
	Return      Code = "\x0f"
	Drop        Code = "\x1a"
	Load        Code = "\x28\x00\x00"
	LoadByte    Code = "\x2d\x00\x00"
	Store       Code = "\x36\x00\x00"
	GrowMemory  Code = "\x40\x00"
	IsZero      Code = "\x45"
	Equal       Code = "\x46"
	Add         Code = "\x6a"
	Subtract    Code = "\x6b"
	NullRef     Code = "\xd0\x70"
	CopyMemory  Code = "\xfc\x0a\x00\x00"
	FillMemory  Code = "\xfc\x0b\x00"
	GrowTable   Code = "\xfc\x0f\x00"
)

// I32 pushes each of the numbers.
func I32(numbers ...int) (code Code) {
	for _, n := range numbers {
		code += "\x41" + signed(int64(int32(n)))
	}
	return code
}

// I64 pushes a number.
func I64(n int64) Code { return "\x42" + signed(n) }

// Span pushes an address and a size as the ABI's results have them.
func Span(address, size int) Code { return I64(int64(address)<<32 | int64(uint32(size))) }

// Get pushes a local.
func Get(local int) Code { return "\x20" + unsigned(local) }

// Set pops into a local.
func Set(local int) Code { return "\x21" + unsigned(local) }

// If pops a condition.
func If(then Code) Code { return "\x04\x40" + then + End }

// While repeats body as long as it leaves a number other than 0.
func While(body Code) Code { return "\x03\x40" + body + "\x0d\x00" + End }

// Forever repeats body.
func Forever(body Code) Code { return "\x03\x40" + body + "\x0c\x00" + End }

// Fill sets size bytes from address.
func Fill(address, size int, value byte) Code { return I32(address, int(value), size) + FillMemory }

// Tile writes pattern from address again and again, over size bytes, which must be a
// power of two times its length.
func Tile(address, size int, pattern string) (code Code) {
	for i, b := range []byte(pattern) {
		code += Fill(address+i, 1, b)
	}
	for done := len(pattern); done < size; done *= 2 {
		code += I32(address+done, address, done) + CopyMemory
	}
	return code
}

// Repeat returns n copies of code.
func Repeat(n int, code Code) Code { return Code(strings.Repeat(string(code), n)) }

// Words encodes numbers as they stand in memory.
func Words(numbers ...int) string {
	var words []byte
	for _, n := range numbers {
		words = binary.LittleEndian.AppendUint32(words, uint32(n))
	}
	return string(words)
}

func unsigned(n int) Code { return Code(leb128.AppendUnsigned(nil, n)) }

func signed(n int64) Code { return Code(leb128.AppendSigned(nil, n)) }

func sized[T ~string](content T) Code { return Code(leb128.AppendSized(nil, content)) }

func vector(items ...Code) Code {
	encoded := []byte(unsigned(len(items)))
	for _, item := range items {
		encoded = append(encoded, item...)
	}
	return Code(encoded)
}
