package tune

const (
	vectorSize = 16
	wordSize   = 8
	// maxUnrolled is the longest copy that is cheaper as loads and stores than as wazero's call of memmove.
	maxUnrolled = 8 * vectorSize
)

// bulk adds a memory.copy or memory.fill. Go uses them for any struct of a few words.
func (p *parser) bulk(n *node) {
	size, isFill := n.operands[2], n.op == opMemoryFill
	if size.op != opI32Const || size.value < wordSize || size.value > maxUnrolled || isFill && (n.operands[1].op != opI32Const || n.operands[1].value != 0) {
		p.add(n)
		return
	}
	step, t, loadOp, storeOp := int64(vectorSize), v128, opV128Load, opV128Store
	if isFill || size.value < vectorSize {
		step, t, loadOp, storeOp = wordSize, i64, opI64Load, opI64Store
	}
	to, from := p.address(n.operands[0]), p.address(n.operands[1])
	// All is read before anything is written, in case the two overlap. The last piece may overlap the one before.
	var stores []*node
	for offset := int64(0); offset < size.value; offset += step {
		at, value := min(offset, size.value-step), &node{op: opI64Const, result: i64}
		if !isFill {
			value = p.hold(load(loadOp, t, from(), at))
		}
		stores = append(stores, store(storeOp, to(), at, value))
	}
	for _, statement := range stores {
		p.add(statement)
	}
}

// address works an address out once, and returns what gives a new tree for each use of it.
func (p *parser) address(n *node) func() *node {
	if n.op == opWrap && n.operands[0].op == opLocalGet {
		return func() *node { return apply(opWrap, i32, new(*n.operands[0])) }
	}
	if len(n.operands) > 0 {
		n = p.hold(n)
	}
	return func() *node { return new(*n) }
}

// inline does the work of a routine that is one instruction in place of its call, and reports
// whether it did. The arguments lie above the return address.
func (p *parser) inline(name string) bool {
	argument := func(i int64) *node { return load(opI32Load, i32, p.stackPointer(), returnAddressSize+i*wordSize) }
	switch name {
	case "runtime.memmove":
		p.add(apply(opMemoryCopy, none, argument(0), argument(1), argument(2)))
	case "runtime.memclrNoHeapPointers":
		p.add(apply(opMemoryFill, none, argument(0), constant(0), argument(1)))
	default:
		return false
	}
	p.sp += returnAddressSize
	p.add(&node{opGlobalSet, globalSP, []*node{p.stackPointer()}, none})
	p.push(constant(0))
	return true
}
