package regex

import (
	"unicode/utf8"
	"unsafe"
)

const (
	// maxFused bounds the width of an instruction that is fused, and maxFusedWidth that of a stretch.
	maxFused, maxFusedWidth = 16, 64
	maxFusedSaves           = 16
)

// stretch is a part of a pattern that always has the same width in bytes, such as \d\d:(\d\d). Most of a
// pattern for logs is such stretches between runs, and choosing each instruction costs more than running it.
type stretch struct {
	// sets holds the bytes that are allowed at each place.
	sets  []*[256]bool
	saves []save
}

// save sets a register to the position so many bytes into a stretch.
type save struct{ reg, offset int }

// fuse replaces chains of instructions that make no choice with an opStretch each.
func (p *program) fuse() {
	// An instruction that is reached in several ways must stay the start of its chain.
	arrivals := map[*instruction]int{}
	var reached []*instruction
	reach := func(in *instruction) {
		if arrivals[in]++; in != nil && arrivals[in] == 1 {
			reached = append(reached, in)
		}
	}
	reach(p.entry)
	for i := 0; i < len(reached); i++ {
		reach(reached[i].next)
		reach(reached[i].alt)
		reach(reached[i].body)
	}
	absorbed := map[*instruction]bool{}
	for _, first := range reached {
		var s stretch
		if absorbed[first] || !s.add(first) {
			continue
		}
		next := first.next
		for ; arrivals[next] == 1 && s.add(next); next = next.next {
			absorbed[next] = true
		}
		if next != first.next || len(s.sets) == 1 {
			*first = instruction{op: opStretch, stretch: s, next: next}
			p.stretchBytes += len(s.sets)*int(unsafe.Sizeof(&lone)) + len(s.saves)*int(unsafe.Sizeof(save{}))
		}
	}
}

// add reports whether an instruction could become the end of the stretch.
func (s *stretch) add(in *instruction) bool {
	fits := func(width int) bool { return width <= maxFused && len(s.sets)+width <= maxFusedWidth }
	switch {
	case in.op == opSave && len(s.saves) < maxFusedSaves:
		s.saves = append(s.saves, save{in.reg, len(s.sets)})
	case in.op == opLiteral && fits(len(in.text)):
		for i := range len(in.text) {
			s.sets = append(s.sets, only(in.text[i]))
		}
	case in.op == opClass && isASCII(in.class) && fits(1):
		s.sets = append(s.sets, &in.class.skip)
	case in.op == opRun && in.min == in.max && isASCII(in.class) && fits(in.min):
		for range in.min {
			s.sets = append(s.sets, &in.class.skip)
		}
	default:
		return false
	}
	return true
}

// lone has one member in its middle, so each window on it is the set of one byte.
var lone = [511]bool{255: true}

func only(b byte) *[256]bool { return (*[256]bool)(lone[255-b:]) }

func isASCII(c *class) bool { return !c.first.has(utf8.RuneSelf) }

// pass returns the end of the stretch if it matches at pos, and else -1.
func (m *Matcher) pass(s *stretch, pos int) int {
	ahead := m.input[pos:]
	if len(ahead) < len(s.sets) {
		return -1
	}
	for i, set := range s.sets {
		if !set[ahead[i]] {
			m.fuel -= i / 16
			return -1
		}
	}
	m.fuel -= len(s.sets)/16 + len(s.saves)
	for _, save := range s.saves {
		m.set(save.reg, pos+save.offset)
	}
	return pos + len(s.sets)
}
