// Package abi defines version 1 of the bytes that pass between Millrace and a
// transform: records going in, verdicts coming out, and a module's description.
// docs/abi.md is its specification. The agent keeps its own batches in the same
// record encoding, so handing one to a guest or to a journal is a single copy.
package abi

import (
	"encoding/binary"
	"errors"
)

// Sizes of the fixed parts of the encoding.
const (
	RecordHeaderSize = 16
	FieldHeaderSize  = 9
)

// Type says how a field's value is encoded.
type Type byte

// The types of field values. Remove occurs only in verdicts.
const (
	String Type = 0
	Bytes  Type = 1
	Int    Type = 2
	Float  Type = 3
	Bool   Type = 4
	Null   Type = 5
	JSON   Type = 6
	Remove Type = 255
)

// Field is one value of a named field. A field with several values repeats its name.
type Field struct {
	Type  Type
	Name  []byte
	Value []byte
}

// Record is a view of one encoded record. Its methods assume that it is well
// formed: take records that came from elsewhere through CutRecord.
type Record []byte

// Time is when the agent took the record in, in milliseconds since 1970.
func (r Record) Time() int64 { return int64(binary.LittleEndian.Uint64(r[8:])) }

// Body is the record's payload.
func (r Record) Body() []byte {
	end := r.bodyEnd()
	return r[RecordHeaderSize:end:end]
}

// Fields are the record's encoded fields.
func (r Record) Fields() Fields { return Fields(r[r.bodyEnd():]) }

func (r Record) bodyEnd() int { return RecordHeaderSize + int(binary.LittleEndian.Uint32(r[4:])) }

// Fields is a run of encoded fields.
type Fields []byte

// Next splits off the first field. The run must not be empty.
func (f Fields) Next() (Field, Fields) {
	name, value, rest := f.NextPair()
	return Field{Type(f[0]), name, value}, rest
}

// NextPair is Next without the type. It is faster, since a whole Field does not stay in registers.
func (f Fields) NextPair() (name, value []byte, rest Fields) {
	sizes := binary.LittleEndian.Uint64(f[1:])
	nameEnd := FieldHeaderSize + int(uint32(sizes))
	end := nameEnd + int(sizes>>32)
	return f[FieldHeaderSize:nameEnd:nameEnd], f[nameEnd:end:end], f[end:]
}

// NextRecord splits off the first record of a well-formed, non-empty batch.
func NextRecord(batch []byte) (Record, []byte) {
	size := binary.LittleEndian.Uint32(batch)
	return batch[:size:size], batch[size:]
}

// What CutRecord finds wrong.
var (
	ErrRecordSize = errors.New("a record's size does not fit its buffer")
	ErrFieldSize  = errors.New("a field's size does not fit its record")
	ErrFieldValue = errors.New("a field has an unknown type, or a value of the wrong size for its type")
)

// CutRecord is NextRecord for bytes that are not trusted.
func CutRecord(batch []byte) (Record, []byte, error) {
	if len(batch) < RecordHeaderSize {
		return nil, nil, ErrRecordSize
	}
	size := uint64(binary.LittleEndian.Uint32(batch))
	bodyEnd := RecordHeaderSize + uint64(binary.LittleEndian.Uint32(batch[4:]))
	if size > uint64(len(batch)) || bodyEnd > size {
		return nil, nil, ErrRecordSize
	}
	for fields := batch[bodyEnd:size]; len(fields) > 0; {
		if len(fields) < FieldHeaderSize {
			return nil, nil, ErrFieldSize
		}
		valueSize := uint64(binary.LittleEndian.Uint32(fields[5:]))
		end := FieldHeaderSize + uint64(binary.LittleEndian.Uint32(fields[1:])) + valueSize
		if end > uint64(len(fields)) {
			return nil, nil, ErrFieldSize
		}
		if !Type(fields[0]).holds(valueSize) {
			return nil, nil, ErrFieldValue
		}
		fields = fields[end:]
	}
	return batch[:size:size], batch[size:], nil
}

func (t Type) holds(size uint64) bool {
	switch t {
	case String, Bytes, JSON:
		return true
	case Int, Float:
		return size == 8
	case Bool:
		return size == 1
	case Null, Remove:
		return size == 0
	}
	return false
}

// AppendRecord appends a record without fields. After appending fields to it,
// call SealRecord.
func AppendRecord(dst []byte, time int64, body []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(RecordHeaderSize+len(body))|uint64(len(body))<<32)
	dst = binary.LittleEndian.AppendUint64(dst, uint64(time))
	return append(dst, body...)
}

// AppendField appends one value of a field.
func AppendField[N, V ~string | ~[]byte](dst []byte, kind Type, name N, value V) []byte {
	dst = append(dst, byte(kind))
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(name))|uint64(len(value))<<32)
	dst = append(dst, name...)
	return append(dst, value...)
}

// SealRecord sets the size of the record that fills all of record.
func SealRecord(record []byte) { binary.LittleEndian.PutUint32(record, uint32(len(record))) }
