package tune

import "slices"

// addGates gives the function its way to the places where it resumes. A jump into the middle of a
// loop cannot be written, so that way leads through a gate at the head of each loop around the
// place. A gate sends a PC other than 0 on, and costs each turn one test.
func (f *function) addGates() {
	for i := range f.resumes {
		// Without a statement, analyse would skip it.
		if b := f.resumes[i].block; len(b.statements) == 0 {
			b.statements = []*node{apply(opNop, none)}
		}
	}
	// Only resuming reaches the code that runs deferred calls after a recovered panic.
	start := &block{next: []*block{f.entry}}
	reached := analyse(start)
	for _, r := range f.resumes {
		if !slices.Contains(reached, r.block) {
			start.next = append(start.next, r.block)
		}
	}
	blocks := analyse(start)
	loops, gates := enclosingLoops(blocks), map[*block]*block{}
	for _, r := range f.resumes {
		for _, head := range loops[r.block] {
			gates[head] = &block{isGate: true, condition: get(localPC, i32), likely: 1}
		}
	}
	for _, b := range append(blocks[1:], start) {
		for i, next := range b.next {
			if gate := gates[next]; gate != nil {
				b.next[i] = &block{statements: []*node{set(localPC, constant(0))}, next: []*block{gate}}
			}
		}
	}

	// route leads to those of the resumes, which share so many loops, by halving their PCs.
	var route func(resumes []resume, depth int) *block
	route = func(resumes []resume, depth int) *block {
		var runs []resume
		for _, r := range resumes {
			hop := r.block
			if around := loops[r.block]; len(around) > depth {
				head := around[depth]
				if hop = gates[head]; hop.next == nil {
					inside := slices.DeleteFunc(slices.Clone(resumes), func(other resume) bool { return !slices.Contains(loops[other.block], head) })
					hop.next = []*block{route(inside, depth+1), head}
				}
			}
			if len(runs) == 0 || runs[len(runs)-1].block != hop {
				runs = append(runs, resume{hop, r.pc})
			}
		}
		return choose(runs)
	}
	f.entry = &block{isGate: true, next: start.next[:1]}
	if len(f.resumes) > 0 {
		f.entry.condition, f.entry.next = f.isCalled(), []*block{start.next[0], route(f.resumes, 0)}
	}
}

// isCalled is true for a PC in the first block, from which the function starts afresh.
func (f *function) isCalled() *node { return below(f.resumes[0].pc) }

func below(pc int64) *node { return apply(opI32LtU, i32, get(localPC, i32), constant(pc)) }

func choose(runs []resume) *block {
	if len(runs) == 1 {
		return runs[0].block
	}
	half := len(runs) / 2
	return &block{condition: below(runs[half].pc), next: []*block{choose(runs[:half]), choose(runs[half:])}}
}
