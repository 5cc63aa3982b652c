package tune

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// readsSP is "global.get 0, local.set 1", with which the compiler opens a function.
var readsSP = []byte{byte(opGlobalGet), globalSP, byte(opLocalSet), localSP}

// parser turns a function's instructions into a graph of trees. It follows the stack pointer,
// which must be the same on every way into a block.
type parser struct {
	*module
	*function
	leb128.Reader

	// current is the block in hand, and dead says that nothing leads to it.
	current *block
	dead    bool
	stack   []*node
	sp      int64
	spAt    map[*block]int64

	scopes []scope
	// table is the opening switch, and dispatch the loop around it.
	table    []*block
	dispatch *block
	hasFrame bool
	// label is the last block of the table to have begun.
	label     *block
	isResumed map[*block]bool
	// afterCall is what the last call means for the code that follows it.
	afterCall callEffect

	// temporaries are locals for values that wait while a statement runs, and spare those not in use.
	temporaries, spare []int
}

// scope is an open block, loop or if.
type scope struct {
	op opcode
	// target is where a branch to it leads. An if also has the way for false, until its else.
	target, otherwise *block
}

func parse(m *module, body []byte) *function {
	f := &function{locals: []valueType{i32}, entry: new(block)}
	p := &parser{module: m, function: f, Reader: leb128.Reader{Rest: body}, current: f.entry, spAt: map[*block]int64{}, isResumed: map[*block]bool{}}
	for range p.Unsigned() {
		count := p.Unsigned()
		f.locals = append(f.locals, slices.Repeat([]valueType{p.Byte()}, count)...)
	}
	require(bytes.HasPrefix(p.Rest, readsSP), "it keeps no copy of the stack pointer")
	for len(p.Rest) > 1 {
		p.instruction()
	}
	if len(p.stack) > 0 {
		p.leave(apply(opReturn, none, p.pop()))
	}
	p.leave(apply(opUnreachable, none))
	for pc, b := range p.table {
		if p.isResumed[b] && b != p.table[0] && b != p.table[pc-1] {
			require(p.hasFrame, "it resumes with a frame of unknown size")
			f.resumes = append(f.resumes, resume{b, int64(pc)})
		}
	}
	return f
}

func (p *parser) instruction() {
	op := opcode(p.Byte())
	if op == prefixBulk>>8 {
		op = prefixBulk | opcode(p.Byte())
	}
	switch op {
	case opNop:
	case opBlock, opLoop, opIf, opElse, opEnd, opBr, opBrIf, opBrTable:
		p.control(op)
	case opUnreachable:
		p.leave(apply(op, none))
	case opReturn:
		p.leave(apply(op, none, p.pop()))
	case opCall, opCallIndirect:
		p.call(op)
	case opDrop:
		p.add(apply(op, none, p.pop()))
	case opSelect:
		operands := p.take(3)
		p.push(apply(op, operands[0].result, operands...))
	case opLocalGet, opLocalSet, opLocalTee, opGlobalGet, opGlobalSet:
		p.variable(op, p.Unsigned())
	default:
		p.plain(op)
	}
}

func (p *parser) variable(op opcode, index int) {
	switch {
	case op == opLocalGet && index == localSP, op == opGlobalGet && index == globalSP:
		p.push(p.stackPointer())
	case op == opLocalGet:
		p.push(get(index, p.locals[index]))
	case op == opGlobalGet:
		const lastWide = 6 // Only the stack pointer and the flag for a pause are narrow.
		require(index <= lastWide, "it reads the scheduler's flag")
		p.push(&node{op: op, value: int64(index), result: i64})
	case op == opGlobalSet:
		p.add(&node{op, int64(index), p.take(1), none})
	case index == localSP:
		value := p.pop()
		require(value.op == opStack, "it switches stacks")
		p.sp = value.value
	default:
		p.add(set(index, p.pop()))
	}
	if op == opLocalTee {
		p.variable(opLocalGet, index)
	}
}

func (p *parser) stackPointer() *node { return &node{op: opStack, value: p.sp, result: i32} }

func (p *parser) plain(op opcode) {
	shape := 0
	for shape < len(shapes) && shapes[shape].last < op {
		shape++
	}
	require(op >= opI32Load && shape < len(shapes), "it has an instruction that the compiler does not use")
	n := apply(op, shapes[shape].result, p.take(shapes[shape].operands)...)
	switch {
	case op.accessesMemory():
		p.Unsigned()
		n.value = int64(p.Unsigned())
	case op == opI32Const, op == opI64Const:
		n.value = p.Signed()
	case op == opF32Const:
		n.value = int64(binary.LittleEndian.Uint32(p.Bytes(4)))
	case op == opF64Const:
		n.value = int64(binary.LittleEndian.Uint64(p.Bytes(8)))
	case op == opMemorySize:
		p.Byte()
		n = withoutSparePage(n)
	case op == opMemoryGrow, op == opMemoryFill:
		p.Byte()
	case op == opMemoryCopy:
		p.Bytes(2)
	}
	switch {
	case op == opMemoryCopy, op == opMemoryFill:
		p.bulk(n)
	case op == opMemoryGrow:
		p.push(p.hold(n))
	case n.result == none:
		p.add(n)
	default:
		p.push(simplify(n))
	}
}

func (p *parser) push(n *node) { p.stack = append(p.stack, n) }
func (p *parser) pop() *node   { return p.take(1)[0] }

func (p *parser) take(count int) []*node {
	rest := len(p.stack) - count
	require(rest >= 0, "a value is carried between blocks")
	taken := slices.Clone(p.stack[rest:])
	p.stack = p.stack[:rest]
	return taken
}

// add appends a statement. The values that wait on the stack come from before it, so any that it
// could change are worked out first.
func (p *parser) add(statement *node) {
	for i, waiting := range p.stack {
		isUnchanged := waiting.op == opLocalGet && (statement.op != opLocalSet || statement.value != waiting.value)
		if !isUnchanged && waiting.op != opStack && waiting.op != opI32Const && waiting.op != opI64Const {
			local := p.temporary(waiting.result)
			p.current.statements = append(p.current.statements, set(local, waiting))
			p.stack[i] = get(local, waiting.result)
		}
	}
	// Of two stack pointers in a row, no one sees the first.
	if last := len(p.current.statements) - 1; last >= 0 && setsSP(statement) && setsSP(p.current.statements[last]) {
		p.current.statements = p.current.statements[:last]
	}
	p.current.statements = append(p.current.statements, statement)
}

func setsSP(n *node) bool { return n.op == opGlobalSet && n.value == globalSP }

// hold works a value out now, and returns what reads it.
func (p *parser) hold(value *node) *node {
	local := p.temporary(value.result)
	p.add(set(local, value))
	return get(local, value.result)
}

func (p *parser) temporary(t valueType) int {
	if i := slices.IndexFunc(p.spare, func(local int) bool { return p.locals[local] == t }); i >= 0 {
		local := p.spare[i]
		p.spare = slices.Delete(p.spare, i, i+1)
		return local
	}
	p.temporaries = append(p.temporaries, p.addLocal(t))
	return len(p.locals) - 1
}
