package event

import (
	"slices"
	"sync"

	"github.com/millrace/millrace/sdk/abi"
)

// TargetSize is how many bytes a source should gather, when that many are at
// hand, before it sends a batch: enough to hide the cost of a call, and little
// enough to stay in the processor's cache.
const TargetSize = 256 << 10

// maxPooledSize keeps a buffer that one huge event has swollen out of the pool.
const maxPooledSize = 8 << 20

// Batch is a sequence of events. The zero value is empty and ready for use.
// Whoever is handed a batch borrows it for that call, and copies what it keeps.
type Batch struct {
	data   []byte
	starts []int
}

var pool = sync.Pool{New: func() any { return new(Batch) }}

// NewBatch takes an empty batch from the pool.
func NewBatch() *Batch { return pool.Get().(*Batch) }

// Release gives the batch back to the pool. It must not be used afterwards.
func (b *Batch) Release() {
	if b.IsWorthKeeping() {
		b.Reset()
		pool.Put(b)
	}
}

// IsWorthKeeping reports whether the buffer is small enough for a pool.
func (b *Batch) IsWorthKeeping() bool { return cap(b.data) <= maxPooledSize }

// Len is the number of events.
func (b *Batch) Len() int { return len(b.starts) }

// Size is the number of encoded bytes.
func (b *Batch) Size() int { return len(b.data) }

// At returns the event with index i.
func (b *Batch) At(i int) Event { return b.data[b.starts[i]:b.offset(i+1)] }

// Bytes is the encoding of all events.
func (b *Batch) Bytes() []byte { return b.data }

// Range is the encoding of the events from index from up to, but without, to.
func (b *Batch) Range(from, to int) []byte { return b.data[b.offset(from):b.offset(to)] }

func (b *Batch) offset(i int) int {
	if i == len(b.starts) {
		return len(b.data)
	}
	return b.starts[i]
}

// Reset empties the batch and keeps its buffer.
func (b *Batch) Reset() { b.Truncate(0) }

// Grow makes room for so many more events and encoded bytes in one step.
func (b *Batch) Grow(events, size int) {
	b.reserve(size)
	b.starts = slices.Grow(b.starts, events)
}

// reserve doubles a buffer that lacks room. Append grows a large one by a quarter, and so leaves
// four times its final size as garbage, which is most of a busy agent's memory.
func (b *Batch) reserve(size int) {
	if needed := len(b.data) + size; needed > cap(b.data) {
		b.data = append(make([]byte, 0, max(needed, 2*cap(b.data))), b.data...)
	}
}

// Truncate keeps only the first n events.
func (b *Batch) Truncate(n int) { b.data, b.starts = b.data[:b.offset(n)], b.starts[:n] }

// Add appends an event that was taken in at time, in milliseconds since 1970.
func (b *Batch) Add(time int64, body []byte) {
	b.starts = append(b.starts, len(b.data))
	b.reserve(abi.RecordHeaderSize + len(body))
	b.data = abi.AppendRecord(b.data, time, body)
}

// AddHeader gives the last event a header, which it must not have yet.
func (b *Batch) AddHeader(name, value string) {
	b.data = abi.AppendField(b.data, abi.String, name, value)
	b.seal()
}

// AddHeaderBytes is AddHeader for text that is at hand as bytes.
func (b *Batch) AddHeaderBytes(name, value []byte) {
	b.data = abi.AppendField(b.data, abi.String, name, value)
	b.seal()
}

// AddEncodedHeaders is AddHeader for well-formed fields of type string.
func (b *Batch) AddEncodedHeaders(fields abi.Fields) {
	b.data = append(b.data, fields...)
	b.seal()
}

func (b *Batch) seal() { abi.SealRecord(b.data[b.starts[len(b.starts)-1]:]) }

// Append adds a copy of an event from another batch.
func (b *Batch) Append(e Event) {
	b.starts = append(b.starts, len(b.data))
	b.reserve(len(e))
	b.data = append(b.data, e...)
}

// AppendRange adds copies of another batch's events from index from up to to.
func (b *Batch) AppendRange(other *Batch, from, to int) {
	shift := len(b.data) - other.offset(from)
	for _, start := range other.starts[from:to] {
		b.starts = append(b.starts, start+shift)
	}
	encoded := other.Range(from, to)
	b.reserve(len(encoded))
	b.data = append(b.data, encoded...)
}

// AppendEncoded adds the events of a stored or received encoding. If that is
// malformed, it adds none.
func (b *Batch) AppendEncoded(encoded []byte) error {
	before := b.Len()
	for len(encoded) > 0 {
		record, rest, err := abi.CutRecord(encoded)
		if err != nil {
			b.Truncate(before)
			return err
		}
		b.Append(Event(record))
		encoded = rest
	}
	return nil
}
