package regex

import "unsafe"

type opcode uint8

const (
	opMatch         opcode = iota
	opFail                 // backtrack
	opStretch              // match stretch
	opLiteral              // match text
	opClass                // match a member of class
	opRun                  // match min to max members, and give none back
	opGreedyRun            // match min to max members, most first
	opLazyRun              // match min to max members, fewest first
	opAssert               // test assertion
	opBackReference        // match the text of the span at reg
	opSplit                // try next, then alt
	opSave                 // set reg to the position
	opCloseGroup           // set the span at reg, from the position in register min to here
	opResetCount           // set reg to 0
	opCount                // count a turn in reg: below min go to body, at max to alt, else to next
	opExitIfEmpty          // go to alt if the position is still that in reg
	opMark                 // protect registers min to max, then note the stack's height in reg and the position in reg+1
	opCut                  // drop the choices made since the mark in reg
	opRewind               // go back to the position of the mark in reg
	opStepBack             // go back min to max characters, fewest first
	opAtMark               // fail unless at the position of the mark in reg
)

// instruction is a step of the backtracker. Unless its opcode says otherwise, next follows it.
type instruction struct {
	op              opcode
	caseMode        caseMode
	next, alt, body *instruction
	reg, min, max   int
	class           *class
	stretch         stretch
	text            string
	assertion       assertion

	// The bytes before which next and alt can succeed. They save making choices that are bound to fail.
	nextGuard, altGuard byteSet
}

// program is a pattern compiled for the backtracker. It grows in step with the pattern, because
// repetitions count their turns in registers and are not written out.
type program struct {
	entry        *instruction
	instructions int
	registers    int
	stretchBytes int
}

func (p *program) size() int {
	return p.instructions*int(unsafe.Sizeof(instruction{})) + p.stretchBytes
}

// sequel is what comes after a node: an instruction, and the bytes before which it can succeed.
type sequel struct {
	entry *instruction
	guard byteSet
}

type compiler struct {
	program
	tree *tree
}

func newProgram(t *tree) *program {
	c := compiler{tree: t, program: program{registers: spanSlots(t.groups)}}
	compiled := c.compile(t.root, c.certain(instruction{op: opMatch}))
	return &program{entry: compiled.entry, instructions: c.instructions, registers: c.registers}
}

func (c *compiler) emit(in instruction) *instruction {
	c.instructions++
	return &in
}

// certain emits an instruction that must be reached whatever byte is next.
func (c *compiler) certain(in instruction) sequel { return sequel{c.emit(in), everyByte} }

// before emits an instruction that consumes nothing, ahead of then.
func (c *compiler) before(in instruction, then sequel) sequel {
	in.next = then.entry
	return sequel{c.emit(in), then.guard}
}

func (c *compiler) allocate(registers int) int {
	c.registers += registers
	return c.registers - registers
}

// compile works from the end of the pattern to its start, so each node knows what follows it.
func (c *compiler) compile(n *node, then sequel) sequel {
	return sequel{c.entryOf(n, then), n.guard(then.guard)}
}

func (c *compiler) entryOf(n *node, then sequel) *instruction {
	switch n.kind {
	case kindLiteral:
		return c.emit(instruction{op: opLiteral, text: n.text, next: then.entry})
	case kindClass:
		return c.emit(instruction{op: opClass, class: n.class, next: then.entry})
	case kindAssert:
		return c.emit(instruction{op: opAssert, assertion: n.assertion, next: then.entry})
	case kindBackReference:
		if n.group > c.tree.groups {
			return c.emit(instruction{op: opFail})
		}
		return c.emit(instruction{op: opBackReference, reg: 2 * n.group, caseMode: n.caseMode, next: then.entry})
	case kindSequence:
		for i := len(n.subs) - 1; i >= 0; i-- {
			then = c.compile(n.subs[i], then)
		}
	case kindChoice:
		rest := c.compile(n.subs[len(n.subs)-1], then)
		for i := len(n.subs) - 2; i >= 0; i-- {
			rest = c.choose(c.compile(n.subs[i], then), rest)
		}
		return rest.entry
	case kindCapture:
		return c.capture(n, then).entry
	case kindRepeat:
		return c.repeat(n, then)
	case kindAtomic, kindLookAhead, kindLookBehind:
		return c.committed(n, then).entry
	}
	return then.entry
}

func split(preferred, other sequel) instruction {
	return instruction{op: opSplit, next: preferred.entry, nextGuard: preferred.guard, alt: other.entry, altGuard: other.guard}
}

func (c *compiler) choose(preferred, other sequel) sequel {
	return sequel{c.emit(split(preferred, other)), preferred.guard.or(other.guard)}
}

func (c *compiler) capture(n *node, then sequel) sequel {
	opening := instruction{op: opSave, reg: 2 * n.group}
	closing := instruction{op: opSave, reg: 2*n.group + 1}
	if c.tree.hasBackReference {
		// A reference from inside the group sees its last turn, so the span changes only on closing.
		opening.reg = c.allocate(1)
		closing = instruction{op: opCloseGroup, reg: 2 * n.group, min: opening.reg}
	}
	return c.before(opening, c.compile(n.subs[0], c.before(closing, then)))
}

// committed compiles an atomic group or a look-around: the first way that its body matches is final.
func (c *compiler) committed(n *node, then sequel) sequel {
	sub, mark := n.subs[0], c.allocate(2)
	matched := then
	switch {
	case n.negated:
		matched = c.certain(instruction{op: opFail})
	case n.kind == kindLookAhead:
		matched = c.before(instruction{op: opRewind, reg: mark}, then)
	}
	body := c.certain(instruction{op: opCut, reg: mark, next: matched.entry})
	if n.kind == kindLookBehind {
		body = c.compile(sub, c.before(instruction{op: opAtMark, reg: mark}, body))
		body = c.certain(instruction{op: opStepBack, min: sub.shortest, max: sub.longest, next: body.entry})
	} else {
		body = c.compile(sub, body)
	}
	if n.negated {
		body = c.choose(body, then)
	}
	return c.mark(mark, sub, body)
}

// mark emits the opMark for a cut after sub. A cut also drops the frames that would undo sub's
// captures, so the mark saves those beforehand.
func (c *compiler) mark(reg int, sub *node, then sequel) sequel {
	first, last := groupRange(sub)
	return c.before(instruction{op: opMark, reg: reg, min: 2 * first, max: 2*last + 1}, then)
}

// groupRange returns the lowest and highest group in n. The lowest is the higher if there is none.
func groupRange(n *node) (first, last int) {
	first = maxGroups + 1
	if n.kind == kindCapture {
		first, last = n.group, n.group
	}
	for _, sub := range n.subs {
		subFirst, subLast := groupRange(sub)
		first, last = min(first, subFirst), max(last, subLast)
	}
	return first, last
}

func (c *compiler) repeat(n *node, then sequel) *instruction {
	sub := n.subs[0]
	if n.isRun() {
		op := opGreedyRun
		switch {
		case n.greed == possessive || n.min == n.max || !sub.first.overlaps(then.guard):
			op = opRun
		case n.greed == lazy:
			op = opLazyRun
		}
		return c.emit(instruction{op: op, class: sub.class, min: n.min, max: n.max, next: then.entry, nextGuard: then.guard})
	}
	if n.greed != possessive {
		return c.loop(n, then, func(again sequel) sequel { return c.compile(sub, again) }).entry
	}
	// Cutting after each turn is what Java does, and it keeps the stack from growing.
	mark := c.allocate(2)
	return c.mark(mark, sub, c.loop(n, then, func(again sequel) sequel {
		return c.compile(sub, c.certain(instruction{op: opCut, reg: mark, next: again.entry}))
	})).entry
}

// loop compiles the repetition n around turn, which compiles one turn ahead of the sequel it is given.
func (c *compiler) loop(n *node, exit sequel, turn func(again sequel) sequel) sequel {
	sub := n.subs[0]
	decision := c.emit(instruction{})
	again := sequel{decision, sub.first.or(exit.guard)}
	var counter *instruction
	if n.max == 1 {
		again = exit
	} else if n.min > 1 || n.max != unbounded {
		counter = c.emit(instruction{op: opCount, reg: c.allocate(1), min: n.min, max: n.max, next: decision, alt: exit.entry})
		again.entry = counter
	}

	var body sequel
	if sub.shortest == 0 && n.max > 1 {
		// A turn that matches nothing is the last.
		began := c.allocate(1)
		body = turn(c.before(instruction{op: opExitIfEmpty, reg: began, alt: exit.entry}, again))
		body = c.before(instruction{op: opSave, reg: began}, body)
	} else {
		body = turn(again)
	}
	if *decision = split(body, exit); n.greed == lazy {
		*decision = split(exit, body)
	}

	start := sequel{decision, body.guard.or(exit.guard)}
	switch {
	case counter != nil:
		counter.body, start.entry = body.entry, counter
		return c.before(instruction{op: opResetCount, reg: counter.reg}, start)
	case n.min == 1:
		return body
	}
	return start
}
