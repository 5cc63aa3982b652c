package tune

import (
	"encoding/binary"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

type valueType = byte

const (
	none valueType = 0x40
	v128 valueType = 0x7b
	f64  valueType = 0x7c
	f32  valueType = 0x7d
	i64  valueType = 0x7e
	i32  valueType = 0x7f
)

// opcode has the prefix of a long instruction in its upper byte.
type opcode uint16

const (
	opUnreachable  opcode = 0x00
	opNop          opcode = 0x01
	opBlock        opcode = 0x02
	opLoop         opcode = 0x03
	opIf           opcode = 0x04
	opElse         opcode = 0x05
	opEnd          opcode = 0x0b
	opBr           opcode = 0x0c
	opBrIf         opcode = 0x0d
	opBrTable      opcode = 0x0e
	opReturn       opcode = 0x0f
	opCall         opcode = 0x10
	opCallIndirect opcode = 0x11
	opDrop         opcode = 0x1a
	opSelect       opcode = 0x1b
	opLocalGet     opcode = 0x20
	opLocalSet     opcode = 0x21
	opLocalTee     opcode = 0x22
	opGlobalGet    opcode = 0x23
	opGlobalSet    opcode = 0x24
	opI32Load      opcode = 0x28
	opI64Load      opcode = 0x29
	opI32Load8U    opcode = 0x2d
	opI32Store     opcode = 0x36
	opI64Store     opcode = 0x37
	opI64Store32   opcode = 0x3e
	opMemorySize   opcode = 0x3f
	opMemoryGrow   opcode = 0x40
	opI32Const     opcode = 0x41
	opI64Const     opcode = 0x42
	opF32Const     opcode = 0x43
	opF64Const     opcode = 0x44
	opI32Eqz       opcode = 0x45
	opI32Ne        opcode = 0x47
	opI32LtU       opcode = 0x49
	opI32LeU       opcode = 0x4d
	opI64Eqz       opcode = 0x50
	opI32Ctz       opcode = 0x68
	opI32Add       opcode = 0x6a
	opI32Sub       opcode = 0x6b
	opI32Or        opcode = 0x72
	opI32Xor       opcode = 0x73
	opI64Add       opcode = 0x7c
	opWrap         opcode = 0xa7
	opExtendS      opcode = 0xac
	opExtendU      opcode = 0xad

	prefixBulk   opcode = 0xfc00
	opMemoryCopy opcode = 0xfc0a
	opMemoryFill opcode = 0xfc0b

	opV128Load     opcode = 0xfd00
	opV128Store    opcode = 0xfd0b
	opI8x16Splat   opcode = 0xfd0f
	opI8x16Eq      opcode = 0xfd23
	opI8x16Bitmask opcode = 0xfd64

	// opStack is no instruction. It is the stack pointer that the function was entered with, plus value.
	opStack opcode = 0xffff
)

// shapes gives the operands and the result of the instructions up to last that need no context.
var shapes = []struct {
	last     opcode
	operands int
	result   valueType
}{
	{0x28, 1, i32}, {0x29, 1, i64}, {0x2a, 1, f32}, {0x2b, 1, f64}, {0x2f, 1, i32}, {0x35, 1, i64}, // loads
	{0x3e, 2, none}, {0x3f, 0, i32}, {0x40, 1, i32}, // stores, and the memory's size
	{0x41, 0, i32}, {0x42, 0, i64}, {0x43, 0, f32}, {0x44, 0, f64}, // constants
	{0x45, 1, i32}, {0x4f, 2, i32}, {0x50, 1, i32}, {0x66, 2, i32}, // comparisons
	{0x69, 1, i32}, {0x78, 2, i32}, {0x7b, 1, i64}, {0x8a, 2, i64}, // integers
	{0x91, 1, f32}, {0x98, 2, f32}, {0x9f, 1, f64}, {0xa6, 2, f64}, // floats
	{0xab, 1, i32}, {0xb1, 1, i64}, {0xb6, 1, f32}, {0xbb, 1, f64}, // conversions
	{0xbc, 1, i32}, {0xbd, 1, i64}, {0xbe, 1, f32}, {0xbf, 1, f64}, {0xc1, 1, i32}, {0xc4, 1, i64},
	{0xfc03, 1, i32}, {0xfc07, 1, i64}, {opMemoryFill, 3, none},
}

// node is an instruction with its operands. A tree of them is a value or a statement.
type node struct {
	op opcode
	// value is a constant, an index or a memory offset.
	value    int64
	operands []*node
	result   valueType
}

func apply(op opcode, result valueType, operands ...*node) *node {
	return &node{op: op, operands: operands, result: result}
}

func constant(value int64) *node { return &node{op: opI32Const, value: value, result: i32} }

func get(local int, t valueType) *node { return &node{op: opLocalGet, value: int64(local), result: t} }

func set(local int, value *node) *node {
	return &node{opLocalSet, int64(local), []*node{value}, none}
}

func load(op opcode, result valueType, address *node, offset int64) *node {
	return &node{op, offset, []*node{address}, result}
}

func store(op opcode, address *node, offset int64, value *node) *node {
	return &node{op, offset, []*node{address, value}, none}
}

func (op opcode) accessesMemory() bool {
	return op >= opI32Load && op <= opI64Store32 || op == opV128Load || op == opV128Store
}

// walk visits the operands, and then the node.
func (n *node) walk(visit func(*node)) {
	for _, operand := range n.operands {
		operand.walk(visit)
	}
	visit(n)
}

// simplify removes conversions that undo each other, and follows the stack pointer through sums.
func simplify(n *node) *node {
	if len(n.operands) == 0 {
		return n
	}
	first, last := n.operands[0], n.operands[len(n.operands)-1]
	switch {
	case n.op == opWrap && (first.op == opExtendU || first.op == opExtendS):
		return first.operands[0]
	case n.op == opWrap && first.op == opI64Const:
		return constant(int64(int32(first.value)))
	case n.op == opWrap && first.op == opI64Add && first.operands[0].op == opExtendU && first.operands[1].op == opI64Const:
		return simplify(apply(opI32Add, i32, first.operands[0].operands[0], constant(int64(int32(first.operands[1].value)))))
	case n.op == opI64Eqz && first.op == opExtendU:
		return apply(opI32Eqz, i32, first.operands[0])
	case n.op == opI32Add && first.op == opStack && last.op == opI32Const:
		return &node{op: opStack, value: first.value + last.value, result: i32}
	case n.op == opI32Sub && first.op == opStack && last.op == opI32Const:
		return &node{op: opStack, value: first.value - last.value, result: i32}
	}
	return n
}

func appendOp(b []byte, op opcode) []byte {
	if op > 0xff {
		b = append(b, byte(op>>8))
	}
	return append(b, byte(op))
}

func (n *node) appendTo(b []byte) []byte {
	for _, operand := range n.operands {
		b = operand.appendTo(b)
	}
	b = appendOp(b, n.op)
	switch n.op {
	case opCall, opLocalGet, opLocalSet, opGlobalGet, opGlobalSet:
		return leb128.AppendUnsigned(b, n.value)
	case opCallIndirect:
		return append(leb128.AppendUnsigned(b, n.value), 0)
	case opI32Const, opI64Const:
		return leb128.AppendSigned(b, n.value)
	case opF32Const:
		return binary.LittleEndian.AppendUint32(b, uint32(n.value))
	case opF64Const:
		return binary.LittleEndian.AppendUint64(b, uint64(n.value))
	case opMemorySize, opMemoryGrow, opMemoryFill:
		return append(b, 0)
	case opMemoryCopy:
		return append(b, 0, 0)
	}
	if n.op.accessesMemory() {
		return leb128.AppendUnsigned(append(b, 0), n.value) // The alignment is only a hint.
	}
	return b
}
