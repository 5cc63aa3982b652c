package tune

// routines replace those of Go's runtime that look at a byte or a word at a time. They read 16
// bytes at once, which near the memory's end falls into the spare page.
var routines = map[string]func() []byte{"memeqbody": equalBytes, "memchr": findByte}

const allLanes = 1<<vectorSize - 1

// scan returns the head of a loop that looks for the first byte that matches marks, among as many
// as the local left says. It leaves that byte's place in the vector in the local at.
func scan(marks *node, left, at int, advance []*node, found, notFound *block) *block {
	remaining := func() *node { return get(left, i32) }
	// With no mark, the count of trailing zeros is 32.
	head := &block{statements: []*node{set(at, apply(opI32Ctz, i32, marks))}, condition: apply(opI32LtU, i32, get(at, i32), constant(vectorSize))}
	hit := &block{condition: apply(opI32LtU, i32, get(at, i32), remaining()), next: []*block{found, notFound}}
	on := &block{statements: append(advance, set(left, apply(opI32Sub, i32, remaining(), constant(vectorSize)))), next: []*block{head}}
	head.next = []*block{hit, {condition: apply(opI32LeU, i32, remaining(), constant(vectorSize)), next: []*block{notFound, on}}}
	return head
}

func step(pointer int) *node {
	return set(pointer, apply(opI32Add, i32, get(pointer, i32), constant(vectorSize)))
}

func vectorAt(pointer int) *node { return load(opV128Load, v128, get(pointer, i32), 0) }

func sameLanes(a, b *node) *node { return apply(opI8x16Bitmask, i32, apply(opI8x16Eq, v128, a, b)) }

// equalBytes is memeqbody(a, b, size i64) i64.
func equalBytes() []byte {
	const a, b, left, at = 3, 4, 5, 6
	result := func(value int64) *block { return ends(&node{op: opI64Const, value: value, result: i64}) }
	differing := apply(opI32Xor, i32, sameLanes(vectorAt(a), vectorAt(b)), constant(allLanes))
	entry := &block{next: []*block{scan(differing, left, at, []*node{step(a), step(b)}, result(0), result(1))}}
	for parameter, local := range []int{a, b, left} {
		entry.statements = append(entry.statements, set(local, apply(opWrap, i32, get(parameter, i64))))
	}
	return emitBody(entry, []valueType{i32, i32, i32, i32})
}

// findByte is memchr(pointer, byte, size i32) i32, which gives the byte's address or 0.
func findByte() []byte {
	const pointer, wanted, left, at, lanes = 0, 1, 2, 3, 4
	found := ends(apply(opI32Add, i32, get(pointer, i32), get(at, i32)))
	entry := &block{
		statements: []*node{set(lanes, apply(opI8x16Splat, v128, get(wanted, i32)))},
		next:       []*block{scan(sameLanes(vectorAt(pointer), get(lanes, v128)), left, at, []*node{step(pointer)}, found, ends(constant(0)))},
	}
	return emitBody(entry, []valueType{i32, v128})
}
