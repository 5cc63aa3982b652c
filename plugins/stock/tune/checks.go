package tune

import (
	"maps"
	"slices"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// wazero leaves out a bounds check if it has made one of the same value with a higher offset. So
// the first use of a pointer probes the highest offset that the function ever adds to it. That may
// lie past the end of the object, and so the memory gets a spare page at its end, which Go's
// allocator is not told of.
const (
	pageSize           = 64 << 10
	maxProbe           = 32 << 10
	memorySizeFunction = "runtime.currentMemory"
)

// withSparePage is the memory section: one memory, without a maximum.
func (m *module) withSparePage() []byte { return leb128.AppendUnsigned([]byte{1, 0}, m.firstPages+1) }

func withoutSparePage(size *node) *node { return apply(opI32Sub, i32, size, constant(1)) }

// A base is the local that an address comes from, or one of these two.
const (
	frameBase  = localSP
	staticBase = -1
)

// checker rewrites addresses as a probed base with an offset.
type checker struct {
	*function
	// staticSize is that of the first memory. A constant address beyond it must trap only where it is used.
	staticSize int64
	// lowest is where the frame pointer stands, as in opStack.
	lowest  int64
	highest map[int]int64
	// narrowed has for each base the local that holds its 32 bits.
	narrowed map[int]int
}

// probes has for each base the probe that holds on every way to a place.
type probes map[int]*node

func (f *function) shareChecks(staticSize int64) {
	blocks := analyse(f.entry)
	c := &checker{function: f, staticSize: staticSize, lowest: f.frame, highest: map[int]int64{}, narrowed: map[int]int{frameBase: localSP}}
	eachNode(blocks, func(n *node) {
		if n.op == opStack {
			c.lowest = min(c.lowest, n.value)
		}
	})
	require(-c.lowest < maxProbe, "its frame is too large")
	eachNode(blocks, func(n *node) {
		if base, offset, ok := c.split(n); ok {
			c.highest[base] = max(c.highest[base], offset)
		}
	})
	atEnd := map[*block]probes{}
	for _, b := range blocks {
		atEnd[b] = c.rewrite(b, inherit(b, atEnd))
	}

	below := constant(-c.lowest)
	if len(f.resumes) > 0 {
		below = apply(opSelect, i32, below, constant(f.frame-c.lowest), f.isCalled())
	}
	framePointer := set(localSP, apply(opI32Sub, i32, &node{op: opGlobalGet, value: globalSP, result: i32}, below))
	f.entry.statements = append([]*node{framePointer}, f.entry.statements...)
}

func eachNode(blocks []*block, visit func(*node)) {
	for _, b := range blocks {
		for _, tree := range b.trees() {
			tree.walk(visit)
		}
	}
}

// inherit keeps nothing at the head of a loop, where wazero takes every local for a new value.
func inherit(b *block, atEnd map[*block]probes) probes {
	if b.isLoop || len(b.previous) == 0 {
		return probes{}
	}
	common := maps.Clone(atEnd[b.previous[0]])
	for _, from := range b.previous[1:] {
		maps.DeleteFunc(common, func(base int, probe *node) bool { return atEnd[from][base] != probe })
	}
	return common
}

// split gives the base and offset of a load or store, where it has a base.
func (c *checker) split(n *node) (base int, offset int64, ok bool) {
	if !n.op.accessesMemory() {
		return 0, 0, false
	}
	address := n.operands[0]
	if address.op == opWrap {
		address = address.operands[0]
	}
	switch address.op {
	case opStack:
		base, offset = frameBase, address.value-c.lowest+n.value
	case opLocalGet:
		base, offset = int(address.value), n.value
	case opI32Const:
		return staticBase, address.value + n.value, address.value >= 0 && address.value+n.value < c.staticSize
	default:
		return 0, 0, false
	}
	return base, offset, offset < maxProbe
}

func (c *checker) rewrite(b *block, held probes) probes {
	trees := b.trees()
	b.statements = nil
	if len(b.previous) > 1 {
		// After a join, wazero knows a local for the value that it checked only at the first reading.
		for _, base := range slices.Sorted(maps.Keys(held)) {
			b.statements = append(b.statements, set(c.narrowed[base], get(c.narrowed[base], i32)))
		}
	}
	if b.isGate {
		// Here one probe serves the way through the function, and every way of resuming.
		c.probe(b, held, frameBase)
	}
	for _, tree := range trees {
		// No tree sets a local before its end, so its probes can come before it.
		tree.walk(func(n *node) {
			if base, offset, ok := c.split(n); ok {
				n.operands[0], n.value = c.probe(b, held, base), offset
			}
		})
		tree.walk(func(n *node) {
			if n.op == opStack {
				*n = *apply(opI32Add, i32, get(localSP, i32), constant(n.value-c.lowest))
			}
		})
		if tree.op == opLocalSet {
			delete(held, int(tree.value))
		}
		if tree != b.condition {
			b.statements = append(b.statements, tree)
		}
	}
	return held
}

// probe returns a base's 32 bits, after checking its bounds unless that has been done.
func (c *checker) probe(b *block, held probes, base int) *node {
	local, known := c.narrowed[base]
	if !known {
		local = base
		if base == staticBase || c.locals[base] == i64 {
			local = c.addLocal(i32)
		}
		c.narrowed[base] = local
	}
	if held[base] != nil {
		return get(local, i32)
	}
	if base == staticBase {
		b.statements = append(b.statements, set(local, constant(0)))
	} else if local != base {
		b.statements = append(b.statements, set(local, apply(opWrap, i32, get(base, i64))))
	}
	// wazero drops the load, and keeps its check.
	held[base] = apply(opDrop, none, load(opI32Load8U, i32, get(local, i32), c.highest[base]+vectorSize))
	b.statements = append(b.statements, held[base])
	return get(local, i32)
}
