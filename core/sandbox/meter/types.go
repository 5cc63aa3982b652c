package meter

import (
	"math"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// maxArity bounds the parameters and the results of a type, as browsers do.
const maxArity = 1000

// signature is a function type. It is kept small: a module may hold millions.
type signature struct {
	params, results uint16
	resultsAt       uint32 // where the result types are in the input
	resultType      uint32 // the added type () -> results, once there is one
}

func (s *signature) arity() int { return int(s.params) + int(s.results) }

func (r *reader) signature() signature {
	if r.byte() != typeFunction {
		r.unsupported(featureGC)
	}
	params := r.each(r.valueType)
	results := r.each(r.valueType)
	if max(params, results) > maxArity {
		r.fail("a function type has more than %d parameters or results; pass them in memory", maxArity)
	}
	return signature{params: uint16(params), results: uint16(results), resultsAt: uint32(r.pos - results)}
}

func (r *reader) valueType() {
	switch r.peek() {
	case typeI32, typeI64, typeF32, typeF64, typeV128:
		r.byte()
	default:
		r.referenceType()
	}
}

func (r *reader) referenceType() {
	switch t := r.byte(); {
	case t == typeFuncRef, t == typeExternRef:
	case t == typeExnRef:
		r.unsupported(featureExceptions)
	case t > typeFunction && t < typeV128:
		r.unsupported(featureGC)
	default:
		r.malformed("unknown type %#x", t)
	}
}

func (r *reader) globalType() {
	r.valueType()
	if r.byte() > 1 {
		r.malformed("a global is neither constant nor variable")
	}
}

// Flags before the size of a memory or table.
const (
	sizeHasMaximum = 1 << iota
	sizeShared
	size64Bit
)

func (r *reader) sizeRange() (initial, maximum uint32) {
	flags := r.byte()
	switch {
	case flags&sizeShared != 0:
		r.unsupported(featureThreads)
	case flags&size64Bit != 0:
		r.unsupported(featureMemory64)
	case flags > sizeHasMaximum:
		r.malformed("unknown flags %#x on a memory or table", flags)
	}
	initial, maximum = r.u32(), math.MaxUint32
	if flags == sizeHasMaximum {
		maximum = r.u32()
	}
	if initial > maximum {
		r.malformed("a memory or table starts above its maximum size")
	}
	return initial, maximum
}

// addType appends a type without parameters, and returns its index.
func (m *rewriter) addType(results []byte) uint32 {
	s := &m.sections[sectionType]
	s.items = leb128.AppendSized(append(s.items, typeFunction, 0), results)
	s.count++
	return uint32(s.count - 1)
}

// appendResultType appends the type of a block that yields what s returns.
func (m *rewriter) appendResultType(b []byte, s *signature) []byte {
	results := m.data[s.resultsAt:][:s.results]
	switch len(results) {
	case 0:
		return append(b, typeEmpty)
	case 1:
		return append(b, results[0])
	}
	if s.resultType == 0 {
		s.resultType = m.addType(results)
	}
	return leb128.AppendSigned(b, int64(s.resultType))
}
