package meter

import (
	"math"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// The meter is one i64 global: the fuel that is left in its upper half, the
// call depth that is left in its lower. So a function's entry pays for both
// with one subtraction, and finds with one test that either has run out.
const (
	fuelShift   = 32
	depthMask   = 1<<fuelShift - 1
	signBits    = math.MinInt64 | 1<<(fuelShift-1)
	fuelPerTick = 20_000
)

// Work is reckoned in instructions and paid for in units of fuel.
const (
	workPerUnit = 32

	// maxUnpaidWork is the longest stretch of code without a payment.
	maxUnpaidWork = 512

	// callWork is on account for the callee. In return, a function that calls
	// no other need not pay for a last stretch of up to freeLeafWork.
	callWork     = 32
	freeLeafWork = 4 * callWork

	// runtimeWork is for an instruction that leaves compiled code.
	runtimeWork = 256

	// A unit of a bulk operation is 64 bytes, or 8 references.
	bytesPerUnitLog2    = 6
	elementsPerUnitLog2 = 3
)

// slotsPerLevel is how many values of a frame count as one level of depth.
const slotsPerLevel = 128

func fuelFor(work int) int64 { return int64(1+work/workPerUnit) << fuelShift }

func (m *rewriter) meterGlobal() uint32 { return uint32(m.globals) }

func (m *rewriter) refuelFunction() uint32 { return uint32(len(m.functions) + addedImportCount) }

// addMeter adds what the rewritten code refers to.
func (m *rewriter) addMeter() {
	void := m.addType(nil)

	imports := &m.sections[sectionImport]
	for _, name := range [addedImportCount]string{TickName, OverflowName} {
		imports.items = leb128.AppendSized(leb128.AppendSized(imports.items, TickModule), name)
		imports.items = leb128.AppendUnsigned(append(imports.items, kindFunction), void)
		imports.count++
	}

	globals := &m.sections[sectionGlobal]
	full := fuelPerTick<<fuelShift | int64(min(m.limits.CallDepth, math.MaxInt32))
	globals.items = append(appendI64(append(globals.items, typeI64, 1), full), opEnd)
	globals.items = append(globals.items, m.referenceItems...)
	globals.count += 1 + len(m.referenceGlobals)

	functions, code := &m.sections[sectionFunction], &m.sections[sectionCode]
	functions.items = leb128.AppendUnsigned(functions.items, void)
	functions.count++
	code.items = leb128.AppendSized(code.items, m.refuelBody())
	code.count++
}

// refuelBody is the function that runs when fuel or depth has run out.
func (m *rewriter) refuelBody() []byte {
	tick, overflow := uint32(m.importedFunctions), uint32(m.importedFunctions+1)
	b := []byte{0} // no locals

	b = append(m.appendMeter(b, opGlobalGet), opI32WrapI64, opI32Const, 0, opI32LtS, opIf, typeEmpty)
	b = append(appendIndexed(b, opCall, overflow), opUnreachable, opEnd)

	b = append(appendI64(m.appendMeter(b, opGlobalGet), depthMask), opI64And)
	b = append(appendI64(b, fuelPerTick<<fuelShift), opI64Or)
	b = m.appendMeter(b, opGlobalSet)
	return append(appendIndexed(b, opCall, tick), opEnd)
}

// appendEntry pays for a call and for levels of depth.
func (m *rewriter) appendEntry(b []byte, levels int64) []byte {
	b = m.appendDebit(b, fuelFor(0)+levels)
	b = append(appendI64(m.appendMeter(b, opGlobalGet), signBits), opI64And, opI64Const, 0, opI64Ne)
	return m.appendRefuelIf(b)
}

// appendExit gives the levels back and pays for the last stretch. The caller
// finds out if that was the last of the fuel.
func (m *rewriter) appendExit(b []byte, levels int64, work int) []byte {
	return m.appendDebit(b, fuelFor(work)-levels)
}

// appendPayment pays for work.
func (m *rewriter) appendPayment(b []byte, work int) []byte {
	return m.appendFuelCheck(m.appendDebit(b, fuelFor(work)))
}

// appendPaidBranch pays for work and branches to label, which takes no values. In this
// shape wazero makes the usual way one jump, as it was; from a br_if it makes two.
func (m *rewriter) appendPaidBranch(b []byte, work int, label uint32) []byte {
	b = m.appendDebit(b, fuelFor(work))
	b = append(m.appendMeter(b, opGlobalGet), opI64Const, 0, opI64GeS)
	b = append(appendIndexed(append(b, opIf, typeEmpty), opBr, label+1), opEnd)
	b = appendIndexed(b, opCall, m.refuelFunction())
	return appendIndexed(b, opBr, label)
}

// appendLengthPayment pays for the length on top of the stack, and leaves it there.
func (m *rewriter) appendLengthPayment(b []byte, scratch uint32, perUnitLog2 byte) []byte {
	b = m.appendMeter(appendIndexed(b, opLocalTee, scratch), opGlobalGet)
	b = append(appendIndexed(b, opLocalGet, scratch), opI32Const, perUnitLog2, opI32ShrU)
	b = append(b, opI64ExtendI32U, opI64Const, fuelShift, opI64Shl, opI64Sub)
	return m.appendFuelCheck(m.appendMeter(b, opGlobalSet))
}

func (m *rewriter) appendDebit(b []byte, amount int64) []byte {
	b = append(appendI64(m.appendMeter(b, opGlobalGet), amount), opI64Sub)
	return m.appendMeter(b, opGlobalSet)
}

func (m *rewriter) appendFuelCheck(b []byte) []byte {
	return m.appendRefuelIf(append(m.appendMeter(b, opGlobalGet), opI64Const, 0, opI64LtS))
}

func (m *rewriter) appendRefuelIf(b []byte) []byte {
	return append(appendIndexed(append(b, opIf, typeEmpty), opCall, m.refuelFunction()), opEnd)
}

func (m *rewriter) appendMeter(b []byte, op byte) []byte {
	return appendIndexed(b, op, m.meterGlobal())
}

func appendIndexed(b []byte, op byte, index uint32) []byte {
	return leb128.AppendUnsigned(append(b, op), index)
}

func appendI64(b []byte, value int64) []byte {
	return leb128.AppendSigned(append(b, opI64Const), value)
}
