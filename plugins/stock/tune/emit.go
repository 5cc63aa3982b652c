package tune

import (
	"slices"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// emitter writes a graph as nested blocks, following its dominators (Ramsey, "Beyond Relooper", 2022).
type emitter struct {
	code []byte
	// scopes has for each open scope the block that a branch to it reaches, or nil for an if.
	scopes []*block
}

// emitBody takes the locals that are not parameters.
func emitBody(entry *block, locals []valueType) []byte {
	analyse(entry)
	e := &emitter{code: leb128.AppendUnsigned(nil, len(locals))}
	for _, t := range locals {
		e.code = append(e.code, 1, t)
	}
	e.tree(entry)
	return append(e.code, byte(opUnreachable), byte(opEnd))
}

// tree writes a block with all that it dominates.
func (e *emitter) tree(b *block) {
	joins := slices.DeleteFunc(slices.Clone(b.dominated), func(child *block) bool { return child.forwardEdges() < 2 })
	if b.isLoop {
		e.open(opLoop, b)
		defer e.close()
	}
	for _, join := range slices.Backward(joins) {
		e.open(opBlock, join)
	}
	e.contents(b)
	for _, join := range joins {
		e.close()
		e.tree(join)
	}
}

func (e *emitter) contents(b *block) {
	for _, statement := range b.statements {
		e.code = statement.appendTo(e.code)
	}
	if b.condition == nil {
		for _, next := range b.next {
			e.edge(b, next)
		}
		return
	}
	// wazero lays the first arm of an if out first.
	condition := b.condition
	if b.likely == 1 {
		condition = negate(condition)
	}
	e.code = condition.appendTo(e.code)
	e.open(opIf, nil)
	e.edge(b, b.next[b.likely])
	e.code = appendOp(e.code, opElse)
	e.edge(b, b.next[1-b.likely])
	e.close()
}

func (e *emitter) edge(from, to *block) {
	if to.order > from.order && to.forwardEdges() < 2 {
		e.tree(to)
		return
	}
	for depth := range e.scopes {
		if e.scopes[len(e.scopes)-1-depth] == to {
			e.code = leb128.AppendUnsigned(appendOp(e.code, opBr), depth)
			return
		}
	}
	panic("a branch has no scope to reach")
}

func (e *emitter) open(op opcode, target *block) {
	e.code, e.scopes = append(appendOp(e.code, op), none), append(e.scopes, target)
}

func (e *emitter) close() {
	e.code, e.scopes = appendOp(e.code, opEnd), e.scopes[:len(e.scopes)-1]
}

// opposites pairs the comparisons of integers: eq and ne, lt and ge, gt and le, for both widths.
var opposites = [][2]opcode{
	{0x46, 0x47}, {0x48, 0x4e}, {0x49, 0x4f}, {0x4a, 0x4c}, {0x4b, 0x4d},
	{0x51, 0x52}, {0x53, 0x59}, {0x54, 0x5a}, {0x55, 0x57}, {0x56, 0x58},
}

// negate keeps a comparison next to its branch, where wazero fuses the two.
func negate(condition *node) *node {
	if condition.op == opI64Eqz {
		const opI64Ne = 0x52
		return apply(opI64Ne, i32, condition.operands[0], &node{op: opI64Const, result: i64})
	}
	for _, pair := range opposites {
		if i := slices.Index(pair[:], condition.op); i >= 0 {
			return apply(pair[1-i], i32, condition.operands...)
		}
	}
	return apply(opI32Eqz, i32, condition)
}
