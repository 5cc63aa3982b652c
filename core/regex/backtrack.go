package regex

import (
	"bytes"
	"unicode/utf8"
)

// shortRun is the length from which a run is left to the loops that poll.
const shortRun = 256

// frame is an entry of the backtracker's stack. What it holds depends on the instruction that left it:
//
//	none         the register limit, to be set back to the value pos
//	opSplit      the position at which to try alt
//	opGreedyRun  the end of the run last tried, and the lowest allowed
//	opLazyRun    the end of the run last tried, and how many more characters it may take
//	opStepBack   the start last tried, and how many more characters it may go back
type frame struct {
	in         *instruction
	pos, limit int
}

// backtrack tries to match at start. If it gives up, it sets m.err.
func (m *Matcher) backtrack(start int) bool {
	input, registers := m.input, m.registers
	m.stack = m.stack[:0]
	unset(m.Spans())
	m.fuel -= m.pattern.groups / 4

	in, pos := m.pattern.program.entry, start
	for {
		if m.fuel--; m.fuel < 0 && !m.pollBudget(pos) {
			return false
		}
		// A case that fails sets pos to -1.
		switch in.op {
		case opMatch:
			if !m.whole || pos == len(input) {
				registers[0], registers[1] = start, pos
				return true
			}
			pos = -1
		case opFail:
			pos = -1
		case opStretch:
			pos = m.pass(&in.stretch, pos)
		case opLiteral:
			m.fuel -= len(in.text) / 16
			if end := pos + len(in.text); end <= len(input) && string(input[pos:end]) == in.text {
				pos = end
			} else {
				pos = -1
			}
		case opClass:
			if in.class.hasASCIIAt(input, pos) {
				pos++
			} else if width := in.class.matchAt(input, pos); width > 0 {
				pos += width
			} else {
				pos = -1
			}
		case opRun, opGreedyRun:
			// Most runs are some ASCII characters, and end before a poll is needed.
			lowest, taken := pos+in.min, shortRun
			if in.class.stops == nil || in.max != unbounded {
				taken = in.class.countASCII(input[pos:], min(in.max, shortRun))
			}
			if end := pos + taken; taken == shortRun || taken < in.max && end < len(input) && input[end] >= utf8.RuneSelf {
				lowest, pos = m.run(in, pos)
			} else if m.fuel, pos = m.fuel-taken, end; pos < lowest {
				pos = -1
			}
			if in.op == opGreedyRun && pos > lowest {
				m.push(in, pos, lowest)
			}
			if pos >= 0 && in.next.op == opStretch && m.fuel >= 0 {
				in = in.next
				pos = m.pass(&in.stretch, pos)
			}
		case opLazyRun:
			var taken int
			if pos, taken = m.take(in.class, pos, in.min); taken < in.min {
				pos = -1
			} else {
				m.push(in, pos, remaining(in))
			}
		case opAssert:
			if !in.assertion.holds(input, pos, m.origin) {
				pos = -1
			}
		case opBackReference:
			pos = m.matchGroup(in, pos)
		case opSplit:
			if !in.nextGuard.admits(input, pos) {
				in = in.alt
				continue
			}
			if in.altGuard.admits(input, pos) {
				m.push(in, pos, 0)
			}
		case opSave:
			m.set(in.reg, pos)
		case opCloseGroup:
			m.set(in.reg, registers[in.min])
			m.set(in.reg+1, pos)
		case opResetCount:
			m.set(in.reg, 0)
		case opCount:
			turns := registers[in.reg]
			if turns == in.max {
				in = in.alt
				continue
			}
			if m.set(in.reg, turns+1); turns < in.min {
				in = in.body
				continue
			}
		case opExitIfEmpty:
			if pos == registers[in.reg] {
				in = in.alt
				continue
			}
		case opMark:
			for reg := in.min; reg <= in.max; reg++ {
				m.set(reg, registers[reg])
				m.fuel--
			}
			// The mark needs no undoing: nothing backtracks into a body once it is cut.
			registers[in.reg], registers[in.reg+1] = len(m.stack), pos
		case opCut:
			m.stack = m.stack[:registers[in.reg]]
		case opRewind:
			pos = registers[in.reg+1]
		case opStepBack:
			if pos = m.stepBack(pos, in.min); pos > 0 && in.max > in.min {
				m.push(in, pos, remaining(in))
			}
		case opAtMark:
			if pos != registers[in.reg+1] {
				pos = -1
			}
		}
		if pos >= 0 {
			in = in.next
		} else if in, pos = m.resume(); in == nil {
			return false
		}
	}
}

// remaining returns how many characters an instruction may take beyond its minimum.
func remaining(in *instruction) int {
	if in.max == unbounded {
		return unbounded
	}
	return in.max - in.min
}

func (m *Matcher) push(in *instruction, pos, limit int) {
	m.stack = append(m.stack, frame{in, pos, limit})
}

// set changes a register so that backtracking restores it. With an empty stack, failure ends the
// attempt and nothing needs restoring.
func (m *Matcher) set(reg, value int) {
	if len(m.stack) > 0 {
		m.push(nil, m.registers[reg], reg)
	}
	m.registers[reg] = value
}

// resume returns to the latest choice that has an alternative left, or returns nil.
func (m *Matcher) resume() (*instruction, int) {
	for top := len(m.stack) - 1; top >= 0; top-- {
		f := &m.stack[top]
		if f.in == nil {
			m.registers[f.limit] = f.pos
			continue
		}
		if f.in.op == opSplit {
			m.stack = m.stack[:top]
			return f.in.alt, f.pos
		}
		if m.advance(f) {
			m.stack = m.stack[:top+1]
			return f.in.next, f.pos
		}
	}
	return nil, 0
}

// advance moves the frame of a run or a look-behind to the next position worth trying, if it has one.
// When a poll is due it stops short, at a position that merely fails.
func (m *Matcher) advance(f *frame) bool {
	input, in := m.input, f.in
	pos, fuel, found := f.pos, m.fuel, false
	switch in.op {
	case opGreedyRun:
		for ; !found && pos > f.limit; fuel-- {
			_, width := decodeBefore(input, pos)
			pos -= width
			found = in.nextGuard.has(input[pos]) || fuel < 0
		}
	case opLazyRun:
		for ; !found && f.limit > 0; fuel-- {
			width := in.class.matchAt(input, pos)
			if width == 0 {
				break
			}
			pos, f.limit = pos+width, oneLess(f.limit)
			found = in.nextGuard.admits(input, pos) || fuel < 0
		}
	default:
		if found = pos > 0 && f.limit > 0; found {
			_, width := decodeBefore(input, pos)
			pos, f.limit = pos-width, oneLess(f.limit)
		}
	}
	f.pos, m.fuel = pos, fuel
	return found
}

// run returns where the shortest and the longest run from pos end, or -1 twice.
func (m *Matcher) run(in *instruction, pos int) (shortest, longest int) {
	switch in.min {
	case 0:
	case 1:
		width := in.class.matchAt(m.input, pos)
		if width == 0 {
			return -1, -1
		}
		pos += width
	default:
		var taken int
		if pos, taken = m.take(in.class, pos, in.min); taken < in.min {
			return -1, -1
		}
	}
	if in.max == unbounded {
		return pos, m.scan(in.class, pos)
	}
	longest, _ = m.take(in.class, pos, in.max-in.min)
	return pos, longest
}

// The loops below may cover much input, so they poll. If the search must stop they return early with
// no fuel left, and the main loop ends it before the next instruction.

// scan passes all members of c from pos.
func (m *Matcher) scan(c *class, pos int) int {
	for {
		window := m.window(pos)
		end := c.span(window, pos)
		m.fuel -= end - pos
		if end < len(window) || end == len(m.input) || m.fuel < 0 && !m.pollBudget(end) {
			return end
		}
		pos = end
	}
}

// take passes up to most members of c from pos.
func (m *Matcher) take(c *class, pos, most int) (end, taken int) {
	for ; taken < most; taken++ {
		width := c.matchAt(m.input, pos)
		if width == 0 || !m.step(pos) {
			break
		}
		pos += width
	}
	return pos, taken
}

// stepBack returns the position so many characters before pos, or -1.
func (m *Matcher) stepBack(pos, characters int) int {
	for range characters {
		_, width := decodeBefore(m.input, pos)
		if width == 0 || !m.step(pos) {
			return -1
		}
		pos -= width
	}
	return pos
}

// matchGroup returns the end of a repetition at pos of the text that a group captured, or -1.
func (m *Matcher) matchGroup(in *instruction, pos int) int {
	from, to := m.registers[in.reg], m.registers[in.reg+1]
	if from < 0 {
		return -1
	}
	for from < to {
		want, wantWidth := decode(m.input, from)
		got, width := decode(m.input, pos)
		if width == 0 || !m.step(pos) {
			return -1
		}
		// Unlike invalid bytes decode alike, so it is the bytes that are compared.
		if !bytes.Equal(m.input[from:from+wantWidth], m.input[pos:pos+width]) &&
			(want == got || in.caseMode.fold(want) != in.caseMode.fold(got)) {
			return -1
		}
		from, pos = from+wantWidth, pos+width
	}
	return pos
}

// step spends one step and reports whether the search may go on.
func (m *Matcher) step(pos int) bool {
	m.fuel--
	return m.fuel >= 0 || m.pollBudget(pos)
}
