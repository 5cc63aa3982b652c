// Package tune rewrites a module that Go's compiler made into one that does the same, and that
// wazero runs faster. It is for the stock modules, while they are built. The sandbox then meters
// and validates the result like any other module, so a mistake here cannot let a guest out.
//
// Go's WebAssembly is shaped by goroutines: a function must be able to give up its place on the
// machine's stack after any call, and be entered there again. So it opens with a switch over all
// its blocks, jumps through that switch, and reads its stack pointer anew after each call. wazero
// has next to no optimiser, and checks bounds whenever it meets an address that is new to it.
// Tuning gives a function real loops, one frame pointer, and one bounds check for each pointer.
//
// A function that does not follow the compiler's conventions, as some in assembly do, stays as it is.
package tune

import (
	"errors"
	"fmt"
	"strings"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

const (
	sectionCustom   = 0
	sectionType     = 1
	sectionImport   = 2
	sectionFunction = 3
	sectionMemory   = 5
	sectionCode     = 10

	preamble = "\x00asm\x01\x00\x00\x00"
	// knownCompiler is the release whose conventions were read. Those of another may differ.
	knownCompiler = "go1.26"
)

// ErrUnknownCompiler is for a module that is better left as it is.
var ErrUnknownCompiler = errors.New("tuning knows only the code of " + knownCompiler)

// Report says what became of a module's functions.
type Report struct {
	Tuned int
	// Left has the reason for each that stays as it is, by name.
	Left map[string]string
}

type section struct {
	id      byte
	content []byte
}

type signature struct{ params, results []valueType }

// module is what a function needs to know of the others.
type module struct {
	types []signature
	// functions holds the type of each, imports first.
	functions  []int
	imports    int
	names      map[int]string
	compiler   string
	firstPages int
}

// Module returns the tuned form of a module.
func Module(wasm []byte) (tuned []byte, report Report, err error) {
	defer func() {
		if problem := recover(); problem != nil {
			err = fmt.Errorf("not a module as Go's linker writes it: %v", problem)
		}
	}()
	r, m := leb128.Reader{Rest: wasm}, &module{names: map[int]string{}}
	if string(r.Bytes(len(preamble))) != preamble {
		return nil, report, errors.New("not a WebAssembly module")
	}
	var sections []section
	for len(r.Rest) > 0 {
		s := section{r.Byte(), r.Sized()}
		sections = append(sections, s)
		m.read(s)
	}
	if !strings.HasPrefix(m.compiler+".", knownCompiler+".") {
		return nil, report, ErrUnknownCompiler
	}
	tuned, report.Left = []byte(preamble), map[string]string{}
	for _, s := range sections {
		switch s.id {
		case sectionMemory:
			s.content = m.withSparePage()
		case sectionCode:
			s.content = m.tuneCode(s.content, &report)
		}
		tuned = leb128.AppendSized(append(tuned, s.id), s.content)
	}
	return tuned, report, nil
}

func (m *module) read(s section) {
	r := leb128.Reader{Rest: s.content}
	switch s.id {
	case sectionType:
		for range r.Unsigned() {
			r.Byte()
			m.types = append(m.types, signature{r.Sized(), r.Sized()})
		}
	case sectionImport:
		for m.imports = r.Unsigned(); len(m.functions) < m.imports; {
			if _, _, kind := r.Sized(), r.Sized(), r.Byte(); kind != 0 {
				panic("it imports something other than a function")
			}
			m.functions = append(m.functions, r.Unsigned())
		}
	case sectionFunction:
		for range r.Unsigned() {
			m.functions = append(m.functions, r.Unsigned())
		}
	case sectionMemory:
		if count, hasMaximum := r.Unsigned(), r.Byte(); count != 1 || hasMaximum != 0 {
			panic("it does not have one memory without a maximum")
		}
		m.firstPages = r.Unsigned()
	case sectionCustom:
		switch string(r.Sized()) {
		case "name":
			r.Byte()
			r.Unsigned()
			for range r.Unsigned() {
				index := r.Unsigned()
				m.names[index] = string(r.Sized())
			}
		case "producers":
			// The first field is the language, with one name and its version.
			_, _, _, _ = r.Unsigned(), r.Sized(), r.Unsigned(), r.Sized()
			m.compiler, _, _ = strings.Cut(string(r.Sized()), " ")
		}
	}
}

func (m *module) tuneCode(code []byte, report *Report) []byte {
	r := leb128.Reader{Rest: code}
	count := r.Unsigned()
	tuned, hidesSparePage := leb128.AppendUnsigned(nil, count), false
	for i := range count {
		index := m.imports + i
		body, name := r.Sized(), m.names[index]
		if routine := routines[name]; routine != nil {
			body = routine()
			report.Tuned++
		} else if better, obstacle := m.tuneFunction(index, body); obstacle == "" {
			body = better
			report.Tuned++
			hidesSparePage = hidesSparePage || name == memorySizeFunction
		} else {
			report.Left[name] = string(obstacle)
		}
		tuned = leb128.AppendSized(tuned, body)
	}
	if !hidesSparePage {
		panic("it has no " + memorySizeFunction + " that can be tuned")
	}
	return tuned
}

// unconventional is the panic by which the work on one function is given up.
type unconventional string

func require(condition bool, otherwise unconventional) {
	if !condition {
		panic(otherwise)
	}
}

func (m *module) tuneFunction(index int, body []byte) (tuned []byte, obstacle unconventional) {
	defer func() {
		switch problem := recover().(type) {
		case nil:
		case unconventional:
			obstacle = problem
		default:
			panic(problem)
		}
	}()
	require(m.isGoFunction(index), "it has a calling convention of its own")
	f := parse(m, body)
	f.addGates()
	f.shareChecks(int64(m.firstPages) * pageSize)
	return emitBody(f.entry, f.locals[1:]), ""
}

// isGoFunction reports whether it takes the place to resume at, and pops its return address.
func (m *module) isGoFunction(index int) bool { return index >= m.imports && m.functions[index] == 0 }
