package tune

import "regexp"

// returnAddressSize is what a caller pushes, and a Go function pops.
const returnAddressSize = 8

// callEffect says how the code after a call is reached.
type callEffect int

const (
	nothingSpecial callEffect = iota
	mayResume
	neverReturns
	inlined
)

// neverReturning are the functions that panic or start their caller again. Without the way back
// from them, a bounds check or a nil check no longer divides the code around it.
var neverReturning = regexp.MustCompile(`^runtime\.(morestack(_noctxt)?|sigpanic|gopanic|throw|fatal|` +
	`panic(Bounds|divide|shift|wrap|rangestate|dottype[EI]|unsafe[a-z]+|makeslice(len|cap))|(panic|goPanic)(Index|Slice)\w*)$`)

func (p *parser) call(op opcode) {
	index := p.Unsigned()
	s, isGo, name, operands := p.types[0], true, "", 2
	if op == opCall {
		s, isGo, name = p.types[p.functions[index]], p.isGoFunction(index), p.names[index]
		operands = len(s.params)
	} else {
		require(index == 0 && p.Byte() == 0, "it calls through the table with a convention of its own")
	}
	call := &node{op, int64(index), p.take(operands), none}
	if isGo && p.inline(name) {
		p.afterCall = inlined
		return
	}
	if len(s.results) == 0 {
		p.add(call)
		return
	}
	call.result = s.results[0]
	result := p.hold(call)
	if !isGo {
		// The stack stays where it is, as long as no import of the sandbox calls back into the guest.
		p.push(result)
		return
	}

	// A Go function's result says whether its callers must give up the machine's stack.
	p.sp += returnAddressSize
	switch p.afterCall = mayResume; {
	case neverReturning.MatchString(name):
		p.afterCall = neverReturns
	case name == "runtime.deferreturn":
		// A recovered panic comes back to the label before this call.
		p.isResumed[p.label] = true
	case name == "runtime.systemstack":
		// Only on the system stack can a goroutine's stack be moved while its frames stay on the
		// machine's. Giving them up then has each resumed with its new frame pointer.
		moved := apply(opI32Ne, i32, &node{op: opGlobalGet, value: globalSP, result: i32}, p.stackPointer())
		result = p.hold(apply(opI32Or, i32, result, moved))
	}
	p.push(result)
}
