package meter

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// Section ids.
const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
	sectionDataCount
	sectionTag
)

var sectionOrder = []byte{
	sectionType, sectionImport, sectionFunction, sectionTable, sectionMemory, sectionGlobal,
	sectionExport, sectionStart, sectionElement, sectionDataCount, sectionCode, sectionData,
}

// section is a section of the output. All are a number and then items, if the
// start function and the data count are taken as a number without any.
type section struct {
	present bool
	count   int
	items   []byte
}

// rewriter holds a module while it is read and rewritten.
//
// Everything that is added goes at the end of its index space, but for the two
// imports: they follow the original's, and shift its own functions by two.
type rewriter struct {
	reader
	limits   Limits
	sections [sectionTag]section
	names    []byte // the original's name section

	// The original's index spaces.
	types             []signature
	functions         []uint32 // the type of each
	declared          []bool   // see declaredFunction
	importedFunctions int
	tables            int
	importsTable      bool
	memories          int
	globals           int
	elementSegments   int
	dataSegments      int
	elements          int // of all segments together

	// The globals that referenceGlobal has added: by function, and encoded.
	referenceGlobals map[uint32]uint32
	referenceItems   []byte
}

func (m *rewriter) readSections() {
	expected := sectionOrder
	for m.more() {
		id := m.byte()
		switch at := bytes.IndexByte(expected, id); {
		case id == sectionCustom:
			m.sized(m.readCustomSection)
		case id == sectionTag:
			m.unsupported(featureExceptions)
		case at < 0:
			m.malformed("section %d is unknown, repeated or out of order", id)
		default:
			expected = expected[at+1:]
			m.sized(func() { m.readSection(id) })
		}
	}
	if declared, bodies := m.sections[sectionFunction].count, m.sections[sectionCode].count; declared != bodies {
		m.malformed("%d functions have %d bodies", declared, bodies)
	}
}

func (m *rewriter) readSection(id byte) {
	s := &m.sections[id]
	s.present = true
	m.checkCount(id)
	switch id {
	case sectionType:
		m.copyItems(s, func() { m.types = append(m.types, m.signature()) })
	case sectionImport:
		m.copyItems(s, m.readImport)
		m.importedFunctions = len(m.functions)
	case sectionFunction:
		m.copyItems(s, m.readFunction)
	case sectionTable:
		m.clampTables(s)
	case sectionMemory:
		m.copyItems(s, m.readMemory)
	case sectionGlobal:
		s.count = m.each(func() { s.items = m.appendGlobal(s.items) })
		m.globals += s.count
	case sectionExport:
		s.count = m.each(func() { s.items = m.appendExport(s.items) })
	case sectionStart:
		s.count = int(m.shifted(m.functionIndex()))
	case sectionElement:
		s.count = m.each(func() { s.items = m.appendElementSegment(s.items) })
		m.elementSegments = s.count
	case sectionDataCount:
		s.count = int(m.index("data segment", len(m.data)))
		m.dataSegments = s.count
	case sectionCode:
		m.rewriteCode(s)
	case sectionData:
		m.copyItems(s, m.readDataSegment)
	}
}

// copyItems keeps a section as it is, once check has passed each item.
func (m *rewriter) copyItems(s *section, check func()) {
	s.count = m.count()
	start := m.pos
	for i := 0; i < s.count && m.err == nil; i++ {
		check()
	}
	s.items = slices.Clip(m.since(start)) // so that adding an item leaves the input alone
}

func (m *rewriter) functionIndex() uint32 { return m.index("function", len(m.functions)) }

// shifted returns the index that a function of the original has in the output.
func (m *rewriter) shifted(function uint32) uint32 {
	if int(function) < m.importedFunctions {
		return function
	}
	return function + addedImportCount
}

func (m *rewriter) assemble() []byte {
	m.addMeter()
	names := m.shiftedNames()

	const headerRoom = 1 + 2*binary.MaxVarintLen32
	size := preambleLength + headerRoom + len(names)
	for _, s := range m.sections {
		size += headerRoom + len(s.items)
	}
	out := append(make([]byte, 0, size), magic+coreVersion...)
	for _, id := range sectionOrder {
		if s := m.sections[id]; s.present || s.count > 0 {
			count := leb128.AppendUnsigned(nil, s.count)
			out = leb128.AppendUnsigned(append(out, id), len(count)+len(s.items))
			out = append(append(out, count...), s.items...)
		}
	}
	if names != nil {
		out = leb128.AppendSized(append(out, sectionCustom), names)
	}
	return out
}
