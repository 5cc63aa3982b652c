package tune

import "slices"

// control ends the block in hand, except where a scope merely opens.
func (p *parser) control(op opcode) {
	if op == opBlock || op == opLoop || op == opIf {
		require(p.Byte() == none, "a block has a result")
	}
	switch op {
	case opBlock:
		p.scopes = append(p.scopes, scope{op: op, target: new(block)})
	case opLoop:
		head := new(block)
		p.scopes = append(p.scopes, scope{op: op, target: head})
		p.jump(head)
		p.begin(head)
	case opIf:
		then, s := new(block), scope{op, new(block), new(block)}
		p.scopes, p.afterCall = append(p.scopes, s), nothingSpecial
		p.fork(p.pop(), then, s.otherwise)
		p.begin(then)
	case opElse:
		s := &p.scopes[len(p.scopes)-1]
		p.jump(s.target)
		p.begin(s.otherwise)
		s.otherwise = nil
	case opEnd:
		p.close()
	case opBr:
		p.jump(p.destination())
		p.begin(new(block))
	case opBrIf:
		p.branchIf()
	case opBrTable:
		p.openingSwitch()
	}
}

func (p *parser) branchIf() {
	condition, target, on := p.pop(), p.destination(), new(block)
	if p.afterCall != nothingSpecial {
		// This is the way out that all calls share. A copy for each joins nothing.
		require(target == p.scopes[0].target, "it ignores the result of a call")
		target = ends(constant(1))
	}
	switch p.afterCall {
	case inlined:
		p.afterCall = nothingSpecial
	case neverReturns:
		p.leave(target.statements[0])
	default:
		p.fork(condition, target, on)
		p.begin(on)
	}
}

func (p *parser) close() {
	s := p.scopes[len(p.scopes)-1]
	p.scopes = p.scopes[:len(p.scopes)-1]
	if s.op == opLoop {
		return
	}
	p.jump(s.target)
	if s.otherwise != nil {
		p.begin(s.otherwise)
		p.jump(s.target)
	}
	if slices.Contains(p.table, s.target) {
		p.label, p.isResumed[s.target] = s.target, p.afterCall == mayResume
		// A label that nothing has led to yet is reached from further down, or by resuming.
		if _, isReached := p.spAt[s.target]; !isReached && p.hasFrame {
			p.spAt[s.target] = p.frame
		}
	}
	p.afterCall = nothingSpecial
	p.begin(s.target)
}

// destination reads a branch's label. A jump by way of the switch goes straight to its block.
func (p *parser) destination() *block {
	depth := p.Unsigned()
	require(depth < len(p.scopes), "it branches out of the function")
	target := p.scopes[len(p.scopes)-1-depth].target
	if target != p.dispatch {
		return target
	}
	last := len(p.current.statements) - 1
	require(last >= 0, "it jumps to no known place")
	setsPC := p.current.statements[last]
	require(setsPC.op == opLocalSet && setsPC.value == localPC && setsPC.operands[0].op == opI32Const, "it jumps to no known place")
	p.current.statements = p.current.statements[:last]
	return p.table[min(int(setsPC.operands[0].value), len(p.table)-1)]
}

func (p *parser) openingSwitch() {
	pc := p.pop()
	require(p.table == nil && pc.op == opLocalGet && pc.value == localPC && len(p.current.statements) == 0, "it has a switch of its own")
	for range p.Unsigned() + 1 {
		p.table = append(p.table, p.scopes[len(p.scopes)-1-p.Unsigned()].target)
	}
	for _, s := range p.scopes {
		if s.op == opLoop {
			p.dispatch = s.target
		}
	}
	p.jump(p.table[0])
	p.begin(new(block))
}

func (p *parser) jump(to *block) {
	p.current.next = []*block{to}
	p.arrive(to)
}

// fork takes the way for false to be the likely one, since the compiler lets that one fall through.
func (p *parser) fork(condition *node, whenTrue, whenFalse *block) {
	b := p.current
	b.next, b.likely = []*block{whenTrue, whenFalse}, 1
	for ; condition.op == opI32Eqz; condition = condition.operands[0] {
		b.next[0], b.next[1], b.likely = b.next[1], b.next[0], 1-b.likely
	}
	b.condition = condition
	p.arrive(whenTrue)
	p.arrive(whenFalse)
}

// leave ends the block with a return or a trap.
func (p *parser) leave(statement *node) {
	p.add(statement)
	p.stack, p.afterCall = nil, nothingSpecial
	p.begin(new(block))
}

func (p *parser) arrive(at *block) {
	require(len(p.stack) == 0, "a value is carried between blocks")
	if p.dead {
		return
	}
	if slices.Contains(p.table, at) && at != p.table[0] {
		require(!p.hasFrame || p.frame == p.sp, "its frame changes size")
		p.frame, p.hasFrame = p.sp, true
	}
	sp, isReached := p.spAt[at]
	require(!isReached || sp == p.sp, "its frame changes size")
	p.spAt[at] = p.sp
}

func (p *parser) begin(b *block) {
	sp, isReached := p.spAt[b]
	p.current, p.sp, p.dead = b, sp, !isReached
	p.spare = append(p.spare[:0], p.temporaries...)
}
