package regex

import (
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// checkEnginesAgree compares a search with one that takes no hints and is not fused, and with the automaton alone.
func checkEnginesAgree(t *testing.T, m *Matcher, pattern, text string, start int) {
	t.Helper()
	input := []byte(text)
	plain := *m.pattern
	plain.hints = hints{first: everyByte}
	tree, _ := parse(pattern)
	plain.program = newProgram(tree)
	unhinted := plain.NewMatcher()
	unhinted.Interrupt = m.Interrupt

	for _, whole := range []bool{false, true} {
		if _, err := m.search(input, start, whole); err != nil {
			return
		}
		want := slices.Clone(m.Spans())
		if _, err := unhinted.search(input, start, whole); err == nil && !slices.Equal(unhinted.Spans(), want) {
			t.Errorf("%q in %q from %d: %v with hints, %v without", pattern, text, start, want, unhinted.Spans())
		}
		if m.pattern.automaton == nil {
			continue
		}
		m.input = input
		unset(m.Spans())
		if m.simulate(start); m.err == nil && !slices.Equal(m.Spans(), want) {
			t.Errorf("%q in %q from %d (whole: %v): backtracker %v, automaton %v", pattern, text, start, whole, want, m.Spans())
		}
	}
}

func TestTheAutomatonAgreesWithTheBacktracker(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(1, 1)), emptyTurns: true, nestedCaptures: true}
	for i := 0; i < 3000 && !t.Failed(); i++ {
		pattern := g.pattern().java
		m := matcherFor(t, pattern)
		for range 6 {
			input := g.input() + pick(g, "", "", "\xa9", "\xe2\x80") + pick(g, "", g.input())
			checkEnginesAgree(t, m, pattern, input, g.start(input))
		}
	}
}

func TestGeneratedPatternsAgreeWithRegexp2(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(2, 2)), nestedCaptures: true}
	for i := 0; i < 3000 && !t.Failed(); i++ {
		pattern := g.pattern()
		m := matcherFor(t, pattern.java)
		oracle, err := regexp2.Compile(pattern.dotNet)
		if err != nil {
			t.Fatalf("regexp2 refuses %q: %v", pattern.dotNet, err)
		}
		for range 8 {
			input := g.input()
			start := g.start(input)
			if got, want := find(t, m, input, start), findWithRegexp2(t, oracle, input, start); got != want {
				t.Errorf("%q in %q from %d: got %q, regexp2 gives %q", pattern.java, input, start, got, want)
			}
		}
	}
}

func findWithRegexp2(t *testing.T, oracle *regexp2.Regexp, input string, start int) string {
	runes := []rune(input)
	match, err := oracle.FindRunesMatchStartingAt(runes, utf8.RuneCountInString(input[:start]))
	if err != nil {
		t.Fatal(err)
	}
	if match == nil {
		return noMatch
	}
	var spans []int
	for _, group := range match.Groups() {
		if len(group.Captures) == 0 {
			spans = append(spans, -1, -1)
			continue
		}
		from := len(string(runes[:group.RuneIndex]))
		spans = append(spans, from, from+len(group.String()))
	}
	return describe(input, true, spans)
}

func FuzzFind(f *testing.F) {
	for _, c := range findCases {
		f.Add(c.pattern, c.input, uint8(0))
	}
	for _, c := range badPatterns {
		f.Add(c.pattern, "a\xff", uint8(1))
	}
	errSlow := errors.New("too slow to fuzz")
	f.Fuzz(func(t *testing.T, pattern, text string, offset uint8) {
		p, err := Compile(pattern)
		if err != nil {
			return
		}
		m, input, polls := p.NewMatcher(), []byte(text), 0
		m.Interrupt = func() error {
			if polls++; polls > 20 {
				return errSlow
			}
			return nil
		}
		start := nextBoundary(input, min(int(offset), len(input)))
		found, err := m.Find(input, start)
		if err != nil && !errors.Is(err, errSlow) {
			t.Fatal(err)
		}
		if found != (m.Spans()[0] >= start) {
			t.Errorf("found is %v with spans %v", found, m.Spans())
		}
		for span := range slices.Chunk(m.Spans(), 2) {
			from, to := span[0], span[1]
			if from == -1 && to == -1 {
				continue
			}
			if from < 0 || from > to || to > len(input) || nextBoundary(input, from) != from || nextBoundary(input, to) != to {
				t.Errorf("spans %v do not hold whole characters", m.Spans())
			}
		}
		checkEnginesAgree(t, m, pattern, text, start)
	})
}
