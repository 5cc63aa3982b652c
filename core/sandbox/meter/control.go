package meter

import "github.com/millrace/millrace/core/sandbox/leb128"

// block is an open block, loop or if.
type block struct {
	at        int  // where it starts in the input
	op        byte // opElse, once an if has come to that
	hasParams bool
	entered   int // the work that was unpaid on entering it
	joined    int // the most that is unpaid on any branch to its end
}

func (f *body) open(op byte) {
	b := block{at: f.at, op: op}
	switch t := f.peek(); {
	case t == typeEmpty:
		f.byte()
	case t > typeEmpty && t < 0x80:
		f.valueType()
	default:
		index := f.signed(33)
		if index < 0 || index >= int64(len(f.types)) {
			f.malformed("type %d does not exist", index)
			return
		}
		s := &f.types[index]
		b.hasParams = s.params > 0
		f.pass(s)
		f.out = leb128.AppendSigned(append(f.instead(), op), index)
	}
	b.entered = f.unpaid
	f.blocks = append(f.blocks, b)
}

// pass accounts for the values that go into and out of a call or a block.
func (f *body) pass(s *signature) {
	f.values += int(s.results)
	f.unpaid += s.arity()
}

func (f *body) otherwise() {
	b := &f.blocks[len(f.blocks)-1]
	if b.op != opIf {
		f.malformed("else without if")
	}
	b.op, b.joined, f.unpaid = opElse, max(b.joined, f.unpaid), b.entered
}

func (f *body) close() {
	b := f.blocks[len(f.blocks)-1]
	f.blocks = f.blocks[:len(f.blocks)-1]
	f.unpaid = max(f.unpaid, b.joined)
	if b.op == opIf {
		f.unpaid = max(f.unpaid, b.entered)
	}
}

func (f *body) label() uint32 { return f.index("label", len(f.blocks)) }

// reach notes a branch to label, and returns its block.
func (f *body) reach(label uint32) *block {
	b := &f.blocks[len(f.blocks)-1-int(label)]
	if b.op != opLoop {
		b.joined = max(b.joined, f.unpaid)
	}
	return b
}

func (f *body) branch() {
	label := f.label()
	if direct, found := f.forwardJump(label); found {
		label = direct
		f.out = appendIndexed(f.instead(), opBr, label)
	}
	switch target := f.reach(label); {
	case target.op != opLoop:
	case target.hasParams: // they would be out of reach inside an if
		f.pay()
	default:
		f.out = f.appendPaidBranch(f.instead(), f.unpaid, label)
	}
	f.unpaid = 0
}

func (f *body) branchIf() {
	label := f.label()
	switch target := f.reach(label); {
	case target.op != opLoop:
	case target.hasParams:
		f.pay()
	default:
		// Paying inside an if keeps the comparison next to its branch, where
		// the compiler fuses the two.
		f.out = append(f.appendPaidBranch(append(f.instead(), opIf, typeEmpty), f.unpaid, label+1), opEnd)
	}
}

func (f *body) branchTable() {
	labels := make([]uint32, f.count()+1) // with the default
	loops := false
	for i := range labels {
		labels[i] = f.label()
		loops = f.reach(labels[i]).op == opLoop || loops
	}
	if loops {
		f.pay()
	}
	f.noteDispatch(labels)
	f.unpaid = 0
}

// leave turns a return into a branch to the outermost label, which means the
// same until appendFunction puts an exit there.
func (f *body) leave() {
	label := uint32(len(f.blocks) - 1)
	f.reach(label)
	f.out = appendIndexed(f.instead(), opBr, label)
	f.unpaid = 0
}

func (f *body) call(typeIndex uint32) {
	f.calls = true
	f.unpaid += callWork
	f.pass(&f.types[typeIndex]) // the function in hand has a type, so index 0 exists
}
