package meter

import "github.com/millrace/millrace/core/sandbox/leb128"

const (
	// These two are the limits that browsers set.
	maxFunctionSize   = 7_654_321
	maxFunctionLocals = 50_000

	// A few bytes declare thousands of locals, and the runtime allocates for
	// each. A module may have this many, and one more for each of its bytes.
	baseModuleLocals = 1 << 20

	// maxCodeSize bounds the output. Real code grows by a fraction, but a body
	// made of nothing but branches grows tenfold.
	maxCodeSize = 256 << 20
)

// body rewrites one function after another, and reuses its buffers.
//
// It follows the work that is unpaid along the longest path to the instruction
// in hand. Code pays before it branches back to a loop, when that work passes
// maxUnpaidWork, and on entering and leaving a function that calls others. So
// every cycle pays, in a function or between them.
type body struct {
	*rewriter
	moduleLocals int

	out    []byte // the rewritten instructions, up to
	copied int    // this position in the input

	blocks   []block
	dispatch dispatch
	locals   int // with the parameters
	unpaid   int
	steps    int  // instructions so far
	values   int  // the results of its calls and blocks
	calls    bool // whether it calls any function
	scratch  bool // whether it needs a local of ours

	// Where the instruction in hand and the two before it start.
	at, previous, beforePrevious int
}

func (m *rewriter) rewriteCode(s *section) {
	s.count = m.count()
	if declared := len(m.functions) - m.importedFunctions; s.count != declared {
		m.malformed("%d functions have %d bodies", declared, s.count)
		return
	}
	size := m.end - m.pos
	s.items = make([]byte, 0, size+size/4)
	f := &body{rewriter: m}
	var function []byte
	for _, t := range m.functions[m.importedFunctions:] {
		m.sized(func() { function = f.appendFunction(function[:0], &m.types[t]) })
		if len(s.items)+len(function) > maxCodeSize {
			m.fail("the module's code passes the limit of %d MiB once metered; make it smaller", maxCodeSize>>20)
		}
		if m.err != nil {
			return
		}
		s.items = leb128.AppendSized(s.items, function)
	}
}

func (f *body) appendFunction(b []byte, s *signature) []byte {
	if size := f.end - f.pos; size > maxFunctionSize {
		f.fail("a function takes %d bytes, and the limit is %d; split it", size, maxFunctionSize)
	}
	*f = body{rewriter: f.rewriter, moduleLocals: f.moduleLocals, out: f.out[:0], blocks: f.blocks[:0], locals: int(s.params)}
	groups, declarations := f.readLocals()
	f.rewriteInstructions()

	if f.scratch {
		b = append(append(leb128.AppendUnsigned(b, groups+1), declarations...), 1, typeI32)
	} else {
		b = append(leb128.AppendUnsigned(b, groups), declarations...)
	}
	var levels int64
	if f.calls {
		levels = f.levels()
		b = f.appendEntry(b, levels)
	} else if f.unpaid <= freeLeafWork {
		return append(b, f.out...)
	}
	// A block takes the place of the function's own label, so that every way
	// out passes the exit.
	b = f.appendResultType(append(b, opBlock), s)
	return append(f.appendExit(append(b, f.out...), levels, f.unpaid), opEnd)
}

// levels estimates the size of the function's frame. wazero gives a slot of its
// own to each value that it spills, so a frame grows with the length of the
// code as well as with the locals.
func (f *body) levels() int64 {
	const stepsPerSlot = 4
	slots := int64(f.locals) + int64(f.values) + int64(f.steps/stepsPerSlot)
	return min(1+slots/slotsPerLevel, 1<<30)
}

func (f *body) readLocals() (groups int, declarations []byte) {
	groups = f.count()
	start := f.pos
	for i := 0; i < groups && f.err == nil; i++ {
		n := int(min(f.u32(), maxFunctionLocals+1))
		f.valueType()
		f.locals += n
		f.moduleLocals += n
		if f.locals > maxFunctionLocals {
			f.fail("a function has more than %d locals; build the module with optimisation", maxFunctionLocals)
		}
	}
	if limit := baseModuleLocals + len(f.data); f.moduleLocals > limit {
		f.fail("the functions have more than %d locals together; build the module with optimisation", limit)
	}
	return groups, f.since(start)
}

func (f *body) rewriteInstructions() {
	f.copied = f.pos
	f.unpaid = f.locals / workPerUnit // clearing them
	f.blocks = append(f.blocks, block{op: opBlock})
	for len(f.blocks) > 0 && f.err == nil {
		f.at, f.previous, f.beforePrevious = f.pos, f.at, f.previous
		if f.unpaid > maxUnpaidWork {
			f.pay()
		}
		f.unpaid++
		f.steps++
		f.instruction(f.byte())
	}
	f.out = append(f.out, f.since(f.copied)...)
}

// before returns the output up to the instruction in hand, to append to.
func (f *body) before() []byte {
	b := append(f.out, f.data[f.copied:f.at]...)
	f.copied = f.at
	return b
}

// instead is like before, and leaves out what has been read of the instruction.
func (f *body) instead() []byte {
	b := f.before()
	f.copied = f.pos
	return b
}

// pay inserts a payment before the instruction in hand.
func (f *body) pay() {
	f.out = f.appendPayment(f.before(), f.unpaid)
	f.unpaid = 0
}

// operandOf returns a reader for the operand of an earlier instruction, if that is an op.
func (f *body) operandOf(at int, op byte) (reader, bool) {
	return reader{data: f.data, pos: at + 1, end: f.at}, at > 0 && f.data[at] == op
}
