// Package regex matches Java's regular expressions (java.util.regex, as of Java 17) against bytes.
// Input is read as UTF-8, and each invalid byte as one U+FFFD. Patterns and input may be hostile.
//
// A pattern is parsed into a tree, and the tree compiled twice. The backtracker runs every pattern
// and is the fast one, but it has a budget of steps and of stack. Past either, the automaton takes
// over and gives the same result in linear time. Go's regexp cannot stand in for it: it has neither
// Java's $, ^ and \b nor a search from an offset. A pattern that no automaton can run ends in
// ErrTooComplex instead. docs/regex.md describes the syntax and the limits.
package regex

import (
	"errors"
	"fmt"
)

// Limits on a pattern. They bound the time and memory of Compile.
const (
	maxPatternBytes = 64 << 10
	maxNesting      = 200
	maxGroups       = 1000
	maxInstructions = 1 << 15
	maxClassWork    = 1 << 20 // ranges of characters handled while building classes
)

// ErrTooComplex reports a match that was given up because it backtracked too much.
var ErrTooComplex = errors.New("the regular expression backtracks too much on this input; " +
	"anchor it, or rewrite it without back-references, look-around and atomic groups")

// Pattern is a compiled expression. It is immutable, and goroutines may share it.
type Pattern struct {
	groups    int
	names     map[string]int
	hints     hints
	program   *program
	automaton *automaton // nil if the pattern has none
	size      int
}

// Compile parses a pattern in Java's syntax. An error names the index, in characters, of the fault.
func Compile(pattern string) (*Pattern, error) {
	if len(pattern) > maxPatternBytes {
		return nil, fmt.Errorf("the pattern has %d bytes and the limit is %d", len(pattern), maxPatternBytes)
	}
	tree, err := parse(pattern)
	if err != nil {
		return nil, err
	}
	program := newProgram(tree)
	if program.instructions > maxInstructions {
		return nil, fmt.Errorf("the pattern compiles to %d instructions and the limit is %d; split it into several",
			program.instructions, maxInstructions)
	}
	program.fuse()
	p := &Pattern{
		groups:    tree.groups,
		names:     tree.names,
		hints:     newHints(tree),
		program:   program,
		automaton: newAutomaton(tree),
		size:      len(pattern) + tree.classBytes + program.size(),
	}
	p.size += p.matcherSize()
	if p.automaton != nil {
		p.size += p.automaton.size()
	}
	return p, nil
}

// Groups returns the number of capturing groups, not counting group 0.
func (p *Pattern) Groups() int { return p.groups }

// GroupIndex returns the number of the named group, or -1 if there is none.
func (p *Pattern) GroupIndex(name string) int {
	if index, ok := p.names[name]; ok {
		return index
	}
	return -1
}

// Size returns roughly how many bytes the pattern and one matcher hold between searches.
func (p *Pattern) Size() int { return p.size }

// spanSlots returns how many positions a match of so many groups reports.
func spanSlots(groups int) int { return 2 * (groups + 1) }
