package tune

import "slices"

// The locals that every Go function begins with.
const (
	// localPC is the place to resume at, or 0 for a call.
	localPC = 0
	// localSP has Go's copy of the stack pointer, and after tuning the frame pointer.
	localSP  = 1
	globalSP = 0
)

// function is a graph of blocks.
type function struct {
	// locals has the parameter too.
	locals []valueType
	entry  *block
	// resumes are where it may be entered again, in the order of their PCs.
	resumes []resume
	// frame is where the stack pointer stands at each of them, as in opStack.
	frame int64
}

type resume struct {
	*block
	// pc is the lowest that leads there.
	pc int64
}

// block is statements, and then a way on.
type block struct {
	statements []*node
	// next is empty after a return or a trap. With a condition it has the way for true, and that for false.
	next      []*block
	condition *node
	// likely is the index of the way on that should follow in the machine code.
	likely int

	// isGate marks a block that both running and resuming pass.
	isGate bool

	// The rest is set by analyse.
	order     int
	previous  []*block
	dominator *block
	// dominated are in reverse postorder.
	dominated []*block
	isLoop    bool
}

// ends is a block that returns.
func ends(result *node) *block { return &block{statements: []*node{apply(opReturn, none, result)}} }

func (f *function) addLocal(t valueType) int {
	f.locals = append(f.locals, t)
	return len(f.locals) - 1
}

// trees yields the block's statements and its condition.
func (b *block) trees() []*node {
	if b.condition == nil {
		return b.statements
	}
	return append(slices.Clip(b.statements), b.condition)
}

// forwardEdges counts the ways in that do not close a loop.
func (b *block) forwardEdges() (count int) {
	for _, from := range b.previous {
		if from.order < b.order {
			count++
		}
	}
	return count
}

// analyse lists the blocks that can be reached, in reverse postorder, and finds their
// dominators and loops. WebAssembly can express only loops that have one way in.
func analyse(entry *block) []*block {
	var blocks []*block
	seen := map[*block]bool{}
	var visit func(b *block)
	visit = func(b *block) {
		seen[b] = true
		b.previous, b.dominator, b.dominated, b.isLoop = nil, nil, nil, false
		for i := range b.next {
			b.next[i] = pastEmpty(b.next[i])
		}
		// What is visited last comes first.
		for i := range b.next {
			if next := b.next[(b.likely+1+i)%len(b.next)]; !seen[next] {
				visit(next)
			}
		}
		blocks = append(blocks, b)
	}
	visit(entry)
	slices.Reverse(blocks)
	for i, b := range blocks {
		b.order = i
		for _, next := range b.next {
			next.previous = append(next.previous, b)
		}
	}
	// Where every loop has one way in, edges that close loops change no dominator.
	for _, b := range blocks[1:] {
		for _, from := range b.previous {
			if from.order < b.order {
				b.dominator = commonDominator(b.dominator, from)
			}
		}
		b.dominator.dominated = append(b.dominator.dominated, b)
	}
	for _, b := range blocks {
		for _, from := range b.previous {
			if from.order >= b.order {
				require(commonDominator(b, from) == b, "a loop has two ways in")
				b.isLoop = true
			}
		}
	}
	return blocks
}

// pastEmpty skips blocks that only jump. A bound on the steps ends a loop of nothing else.
func pastEmpty(b *block) *block {
	for steps := 0; steps < 100 && len(b.statements) == 0 && len(b.next) == 1; steps++ {
		b = b.next[0]
	}
	return b
}

// commonDominator takes nil for a.
func commonDominator(a, b *block) *block {
	for a != nil && a != b {
		if a.order > b.order {
			a = a.dominator
		} else {
			b = b.dominator
		}
	}
	return b
}

// enclosingLoops gives for each block the heads of the loops that it is in, outermost first.
func enclosingLoops(blocks []*block) map[*block][]*block {
	loops := map[*block][]*block{}
	for _, head := range blocks {
		if !head.isLoop {
			continue
		}
		loops[head] = append(loops[head], head)
		for pending := slices.Clone(head.previous); len(pending) > 0; {
			b := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if b.order > head.order && !slices.Contains(loops[b], head) {
				loops[b] = append(loops[b], head)
				pending = append(pending, b.previous...)
			}
		}
	}
	return loops
}
