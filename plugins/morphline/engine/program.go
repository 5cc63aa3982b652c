package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace/millrace/sdk/guest"
)

// Environment is what a morphline runs in.
type Environment struct {
	Commands []Declaration
	Agent    *guest.Setup
	// Emit takes each record that reaches the end. It is valid during the call.
	Emit Func
	// Trace, if set, is told of each step.
	Trace func(Step)

	// Intercepting settles the rows of a top-level reader one by one, through Filtered and
	// Reject. Without it a reader stops at the first row that fails, as in Kite.
	Intercepting bool
	// Filtered is told of each event or row that gave nothing and is no dead letter.
	Filtered func()
	// Reject takes a dead letter.
	Reject func(Letter)
}

// Program is one instance of a morphline. It is not for several goroutines at once.
type Program struct {
	Environment
	start    Func
	problems []Problem
	steps    int
	// depth counts the calls of callParentPipe under way, and runaway is set at its limit.
	depth   int
	runaway *Failure
	// looksBack says that some command may go on with a record that it has passed to others.
	looksBack bool

	names   names
	arena   arena
	lent    []*int
	records Pool[Record]
	frames  Pool[frame]
	input   Record
	now     int64
	events  uint64
	ledger  ledger

	expansion Expansion
}

// Compile builds a morphline, which is the options of a pipe. Unless all problems are
// warnings, the program must not be run.
func Compile(morphline *Node, environment Environment) (*Program, []Problem) {
	p := &Program{Environment: environment, names: newNames(), arena: arena{bytes: make([]byte, minArenaSize)}}
	p.input.program = p
	root := &Setup{Setup: p.Agent, Name: "morphline", Options: morphline, program: p, Child: func(r *Record) *Failure {
		p.ledger.outcomes++
		return p.Emit(r)
	}}
	var err error
	if p.start, err = Pipe().build(root); err != nil {
		p.report(morphline, "", err)
	}
	slices.SortStableFunc(p.problems, func(a, b Problem) int {
		return cmp.Or(strings.Compare(a.At.File, b.At.File), a.At.Line-b.At.Line, a.At.Column-b.At.Column)
	})
	return p, p.problems
}

// Find returns the declaration of the command that a morphline calls name. Kite also takes
// the class of a command's builder, with slashes for dots.
func Find(commands []Declaration, name string) (Declaration, bool) {
	class, isClass := strings.CutSuffix(name[strings.LastIndexAny(name, "./")+1:], "Builder")
	isClass = isClass && strings.Contains(name, "morphline")
	if class == "IfThenElse" {
		class = "if"
	}
	for _, declaration := range commands {
		if declaration.Name == name || isClass && strings.EqualFold(declaration.Name, class) {
			return declaration, true
		}
	}
	return Declaration{}, false
}

func (p *Program) lookUp(name string) (Declaration, error) {
	if declaration, found := Find(p.Commands, name); found {
		return declaration, nil
	}
	var known []string
	for _, declaration := range p.Commands {
		known = append(known, declaration.Name)
	}
	hint := cmp.Or(DidYouMean(name, known), "; a command of your own can be a wasm or script command")
	return Declaration{}, fmt.Errorf("unknown command %q%s", name, hint)
}

func (p *Program) report(at *Node, prefix string, err error) {
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, err := range joined.Unwrap() {
			p.report(at, prefix, err)
		}
	} else if problem, ok := errors.AsType[*Problem](err); ok {
		p.problems = append(p.problems, Problem{At: problem.At, Message: prefix + problem.Message})
	} else {
		p.problems = append(p.problems, Problem{At: at.At, Message: prefix + err.Error()})
	}
}

// Begin ends the last event's scope, and returns an empty record to fill and Run.
func (p *Program) Begin(now int64) *Record {
	p.release(Mark{})
	p.expansion = Expansion{}
	p.events++
	p.now, p.depth, p.runaway, p.input.values = now, 0, nil, p.input.values[:0]
	return &p.input
}

// Event numbers the record's event within this instance, from 1. All rows of an event share it.
func (r *Record) Event() uint64 { return r.program.events }

// Run passes the record that Begin gave through the morphline.
func (p *Program) Run() *Failure { return p.start(&p.input) }
