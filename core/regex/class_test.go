package regex

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestRunsEndWhereMatchingOneCharacterAtATimeEnds(t *testing.T) {
	g := &generator{Rand: rand.New(rand.NewPCG(3, 3))}
	for range 3000 {
		class := pick(g, `a`, `[ab]`, `\w`, `\S`, `.`, `(?s:.)`, `[^"]`, `[^"\\]`, `[^" \\]`, `[^é]`, `\p{L}`)
		count := pick(g, "*", "+", "{2,}", "{0,7}", "{1,9}", "{8}", "{17}", "{3,300}")
		var text strings.Builder
		for range g.IntN(4) {
			text.WriteString(strings.Repeat("a", pick(g, g.IntN(20), 250+g.IntN(12))))
			text.WriteString(pick(g, "b", `"`, `\`, " ", "é", "\xff", "\n"))
		}
		// The automaton knows no runs.
		pattern := "(" + class + count + ")" + pick(g, "", `(")`, `a(b)`)
		checkEnginesAgree(t, matcherFor(t, pattern), pattern, text.String(), 0)
	}
}
