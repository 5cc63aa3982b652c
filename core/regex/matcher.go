package regex

import (
	"errors"
	"fmt"
	"unicode/utf8"
	"unsafe"
)

// Limits on one search. A step is an instruction run or a byte scanned.
const (
	stepsPerPoll = 1 << 14

	// The backtracker may take a number of free steps, and for each byte that it has reached,
	// stepsPerByte and one step per instruction. It gives up early when an automaton can take over.
	stepsPerByte           = 16
	freeStepsWithAutomaton = 1 << 14
	freeStepsAlone         = 1 << 25

	maxFrames = 1 << 19

	// A matcher lets go of a stack or of thread lists larger than this once the search ends.
	keptFrames      = 1 << 11
	keptThreadSlots = 1 << 14
)

// errOverBudget ends backtracking. It never leaves the package.
var errOverBudget = errors.New("over budget")

// Matcher runs one pattern. Reuse it, from one goroutine at a time.
type Matcher struct {
	// Interrupt, if set, is polled during long matches. Its error ends the match and is returned.
	Interrupt func() error

	pattern *Pattern

	input  []byte
	origin int  // where the search began, which is where \G matches
	whole  bool // the match must end with the input
	once   bool // the match must begin at origin

	registers []int // the spans, then the backtracker's counters and marks
	stack     []frame
	threads   *simulation

	fuel     int   // steps left until the next poll
	spent    int64 // steps taken up to the last poll
	furthest int   // the highest position seen at a poll
	err      error // why the search must stop
}

// NewMatcher returns a matcher for the pattern.
func (p *Pattern) NewMatcher() *Matcher {
	m := &Matcher{pattern: p, registers: make([]int, p.program.registers)}
	unset(m.Spans())
	return m
}

// matcherSize returns roughly the most bytes that a matcher keeps between searches.
func (p *Pattern) matcherSize() int {
	slots := p.program.registers
	if a := p.automaton; a != nil && a.threadSlots <= keptThreadSlots {
		slots += 3 * a.threadSlots // two lists and the visits
	}
	return keptFrames*int(unsafe.Sizeof(frame{})) + slots*int(unsafe.Sizeof(slots))
}

// Find looks for the first match that begins at or after the byte offset start. Anchors and
// look-behind see all of input, and \G matches at start. A start inside a character moves on to the
// next one, and a start past the end finds nothing.
func (m *Matcher) Find(input []byte, start int) (bool, error) {
	if start < 0 {
		return false, fmt.Errorf("cannot search from the negative offset %d", start)
	}
	return m.search(input, nextBoundary(input, start), false)
}

// Matches reports whether the whole input matches.
func (m *Matcher) Matches(input []byte) (bool, error) { return m.search(input, 0, true) }

// Spans returns the start and end offsets of each group of the last match, from group 0. Both are -1
// for a group that took no part. The slice is valid until the next search.
func (m *Matcher) Spans() []int {
	n := spanSlots(m.pattern.groups)
	return m.registers[:n:n]
}

func (m *Matcher) search(input []byte, start int, whole bool) (bool, error) {
	m.input, m.origin, m.whole, m.once = input, start, whole, whole || m.pattern.hints.anchored
	m.fuel, m.spent, m.furthest, m.err = stepsPerPoll, 0, start, nil

	found := start <= len(input) && m.tryStarts(start)

	if !found {
		unset(m.Spans())
	}
	m.input = nil
	if cap(m.stack) > keptFrames {
		m.stack = nil
	}
	return found, m.err
}

// tryStarts runs the backtracker from each position where a match may begin.
func (m *Matcher) tryStarts(start int) bool {
	input, hints := m.input, &m.pattern.hints
	if len(hints.required.text) > 0 && hints.required.index(input[start:]) < 0 {
		return false
	}
	for {
		if !m.once {
			if start = m.nextCandidate(start); start < 0 {
				return false
			}
		}
		if m.backtrack(start) {
			return true
		}
		if m.err != nil {
			return m.fallBack(start)
		}
		if m.once || start == len(input) {
			return false
		}
		_, width := decode(input, start)
		start += width
		if hints.leadingRun != nil && hints.leadingRun.matchAt(input, start-width) > 0 {
			start = m.scan(hints.leadingRun, start)
		}
	}
}

// nextCandidate returns the first position from pos at which the hints allow a match, or -1.
// It stops short when a poll is due.
func (m *Matcher) nextCandidate(pos int) int {
	hints := &m.pattern.hints
	if len(hints.prefix.text) > 0 {
		if skip := hints.prefix.index(m.input[pos:]); skip >= 0 {
			return pos + skip
		}
		return -1
	}
	window := m.window(pos)
	end := pos
	if hints.few != nil {
		end = skipToAny(window, pos, hints.few)
	}
	for end < len(window) && !hints.first.has(window[end]) {
		end++
	}
	m.fuel -= end - pos
	return end
}

// window returns the input as far as a scan from pos may go between two polls.
func (m *Matcher) window(pos int) []byte {
	if len(m.input)-pos <= stepsPerPoll {
		return m.input
	}
	return m.input[:nextBoundary(m.input, pos+stepsPerPoll)]
}

// fallBack resumes a search that the backtracker gave up in the attempt at start.
func (m *Matcher) fallBack(start int) bool {
	if !errors.Is(m.err, errOverBudget) {
		return false
	}
	if m.pattern.automaton == nil {
		m.err = ErrTooComplex
		return false
	}
	m.err = nil
	return m.simulate(start)
}

// poll is due when the fuel has run out. It reports whether the search may go on.
func (m *Matcher) poll() bool {
	if m.err == nil && m.Interrupt != nil {
		m.err = m.Interrupt()
	}
	if m.err != nil {
		return false
	}
	m.spent += int64(stepsPerPoll - m.fuel)
	m.fuel = stepsPerPoll
	return true
}

// pollBudget is the backtracker's poll. The budget follows the input reached, not all of it, so that
// a search for every match in a large input does not spend the whole budget on each.
func (m *Matcher) pollBudget(pos int) bool {
	if !m.poll() {
		return false
	}
	m.furthest = max(m.furthest, pos)
	budget := int64(m.furthest-m.origin) * int64(stepsPerByte+m.pattern.program.instructions)
	if m.pattern.automaton != nil {
		budget += freeStepsWithAutomaton
	} else {
		budget += freeStepsAlone
	}
	if m.spent > budget || len(m.stack) > maxFrames {
		m.err, m.fuel = errOverBudget, 0
	}
	return m.err == nil
}

func unset(spans []int) {
	for i := range spans {
		spans[i] = -1
	}
}

// decode returns the character at pos and its width, which is 0 at the end.
func decode(input []byte, pos int) (rune, int) { return utf8.DecodeRune(input[pos:]) }

// decodeBefore returns the character that ends at pos and its width, which is 0 at the start.
func decodeBefore(input []byte, pos int) (rune, int) {
	if pos > 0 && input[pos-1] < utf8.RuneSelf {
		return rune(input[pos-1]), 1
	}
	return utf8.DecodeLastRune(input[:pos])
}

// nextBoundary returns pos, or the end of the character that pos is inside.
func nextBoundary(input []byte, pos int) int {
	if pos >= len(input) || utf8.RuneStart(input[pos]) {
		return pos
	}
	for lead := pos - 1; lead >= 0 && lead > pos-utf8.UTFMax; lead-- {
		if utf8.RuneStart(input[lead]) {
			_, width := decode(input, lead)
			return max(pos, lead+width)
		}
	}
	return pos
}
