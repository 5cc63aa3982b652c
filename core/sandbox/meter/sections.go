package meter

import "github.com/millrace/millrace/core/sandbox/leb128"

// Kinds of import and export.
const (
	kindFunction = iota
	kindTable
	kindMemory
	kindGlobal
	kindTag
)

func (m *rewriter) readImport() {
	if string(m.name()) == TickModule {
		m.fail("the module imports from %q, which is reserved for the sandbox; give the module as it was built", TickModule)
	}
	m.name()
	switch kind := m.byte(); kind {
	case kindFunction:
		m.readFunction()
	case kindTable:
		m.referenceType()
		m.sizeRange()
		m.importsTable = true
		m.tables++
	case kindMemory:
		m.readMemory()
	case kindGlobal:
		m.globalType()
		m.globals++
	default:
		m.refuseKind(kind)
	}
}

func (m *rewriter) appendExport(b []byte) []byte {
	b = leb128.AppendSized(b, m.name())
	kind := m.byte()
	var index uint32
	switch kind {
	case kindFunction:
		index = m.declaredFunction()
	case kindTable:
		index = m.index("table", m.tables)
	case kindMemory:
		index = m.index("memory", m.memories)
	case kindGlobal:
		index = m.index("global", m.globals)
	default:
		m.refuseKind(kind)
	}
	return leb128.AppendUnsigned(append(b, kind), index)
}

func (m *rewriter) refuseKind(kind byte) {
	if kind == kindTag {
		m.unsupported(featureExceptions)
	}
	m.malformed("unknown kind %d of import or export", kind)
}

func (m *rewriter) readFunction() {
	m.functions = append(m.functions, m.index("type", len(m.types)))
	m.declared = append(m.declared, false)
}

// declaredFunction reads a function that is named outside the code, which lets
// code take a reference to it. It returns the new index.
func (m *rewriter) declaredFunction() uint32 {
	function := m.functionIndex()
	if m.err == nil {
		m.declared[function] = true
	}
	return m.shifted(function)
}

func (m *rewriter) readMemory() {
	m.sizeRange()
	if m.memories++; m.memories > 1 {
		m.unsupported(featureMultiMemory)
	}
}

// clampTables gives every table a maximum. The room that their initial sizes
// leave under the limit is shared equally by those that can grow.
func (m *rewriter) clampTables(s *section) {
	type table struct {
		element          byte
		initial, maximum uint32
	}
	var tables []table
	var total, growing uint64
	s.count = m.each(func() {
		t := table{element: m.peek()}
		if t.element == typeEmpty { // a table with an initial value
			m.unsupported(featureGC)
		}
		m.referenceType()
		t.initial, t.maximum = m.sizeRange()
		tables = append(tables, t)
		total += uint64(t.initial)
		if t.maximum > t.initial {
			growing++
		}
	})
	m.tables += s.count
	limit := uint64(m.limits.TableSize)
	if total > limit {
		m.fail("the module's tables start with %d elements, and the limit is %d; make them smaller", total, limit)
		return
	}
	share := uint32((limit - total) / max(growing, 1))
	for _, t := range tables {
		s.items = leb128.AppendUnsigned(append(s.items, t.element, sizeHasMaximum), t.initial)
		s.items = leb128.AppendUnsigned(s.items, min(t.maximum, t.initial+share))
	}
}

func (m *rewriter) appendGlobal(b []byte) []byte {
	start := m.pos
	m.globalType()
	return m.appendConstant(append(b, m.since(start)...))
}

// appendConstant copies a constant expression.
func (m *rewriter) appendConstant(b []byte) []byte {
	start := m.pos
	switch op := m.byte(); op {
	case opRefFunc:
		b = leb128.AppendUnsigned(append(b, op), m.declaredFunction())
		start = m.pos
	case opI32Const:
		m.signed(32)
	case opI64Const:
		m.signed(64)
	case opF32Const:
		m.bytes(4)
	case opF64Const:
		m.bytes(8)
	case opGlobalGet:
		m.index("global", m.globals)
	case opRefNull:
		m.referenceType()
	case opVectorPrefix:
		if m.byte() != vectorConst {
			m.malformed("an initial value is not a constant")
		}
		m.bytes(16)
	case opGCPrefix:
		m.unsupported(featureGC)
	default:
		m.malformed("an initial value is not a constant")
	}
	if m.byte() != opEnd {
		m.unsupported("extended constant expressions")
	}
	return append(b, m.since(start)...)
}

// Flags of an element or data segment.
const (
	segmentInactive    = 1 << iota
	segmentIndexed     // if active, it names its table or memory
	segmentExpressions // its elements are expressions, not function indices
)

func (m *rewriter) appendElementSegment(b []byte) []byte {
	flags := m.u32()
	if flags > segmentInactive|segmentIndexed|segmentExpressions {
		m.malformed("unknown kind %d of element segment", flags)
	}
	b = leb128.AppendUnsigned(b, flags)
	switch flags &^ segmentExpressions {
	case 0:
		m.within("table", 0, m.tables)
		b = m.appendConstant(b)
	case segmentIndexed:
		b = m.appendConstant(leb128.AppendUnsigned(b, m.index("table", m.tables)))
	}
	expressions := flags&segmentExpressions != 0
	if flags&^segmentExpressions != 0 {
		b = append(b, m.peek())
		if expressions {
			m.referenceType()
		} else if m.byte() != kindFunction {
			m.malformed("unknown kind of element")
		}
	}
	n := m.count()
	m.elements += n
	m.limit(m.elements, maxElements, "elements in its segments")
	b = leb128.AppendUnsigned(b, n)
	for ; n > 0 && m.err == nil; n-- {
		if expressions {
			b = m.appendConstant(b)
		} else {
			b = leb128.AppendUnsigned(b, m.declaredFunction())
		}
	}
	return b
}

func (m *rewriter) readDataSegment() {
	switch flags := m.u32(); flags {
	case segmentInactive:
	case 0, segmentIndexed:
		var memory uint32
		if flags == segmentIndexed {
			memory = m.u32()
		}
		m.within("memory", memory, m.memories)
		if op := m.peek(); op != opI32Const && op != opGlobalGet {
			m.malformed("the offset of a data segment is not an i32")
		}
		var unchanged [8]byte
		m.appendConstant(unchanged[:0])
	default:
		m.malformed("unknown kind %d of data segment", flags)
	}
	m.bytes(m.count())
}

// referenceGlobal returns a constant global that holds a reference to
// function. Code reads it in place of running ref.func, for which wazero keeps
// a new object every time, until the instance is closed.
func (m *rewriter) referenceGlobal(function uint32) uint32 {
	if !m.declared[function] {
		m.malformed("function %d is referred to but not declared", function)
	}
	global, found := m.referenceGlobals[function]
	if !found {
		global = m.meterGlobal() + 1 + uint32(len(m.referenceGlobals))
		m.referenceGlobals[function] = global
		m.referenceItems = append(m.referenceItems, typeFuncRef, 0, opRefFunc)
		m.referenceItems = append(leb128.AppendUnsigned(m.referenceItems, m.shifted(function)), opEnd)
	}
	return global
}
