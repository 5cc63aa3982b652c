package meter

import (
	"bytes"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// Instructions that only the tests use.
const (
	opI32Load = 0x28
	opI32Eqz  = 0x45
	opI32Add  = 0x6a
	opI32Sub  = 0x6b
	opI32Mul  = 0x6c
	opI32And  = 0x71
)

// code joins bytes, strings and slices.
func code(parts ...any) []byte {
	var b []byte
	for _, part := range parts {
		switch part := part.(type) {
		case int:
			b = append(b, byte(part))
		case string:
			b = append(b, part...)
		default:
			b = append(b, part.([]byte)...)
		}
	}
	return b
}

func unsigned(n int) []byte             { return leb128.AppendUnsigned(nil, n) }
func i32(n int) []byte                  { return leb128.AppendSigned([]byte{opI32Const}, int64(n)) }
func text(s string) []byte              { return leb128.AppendSized(nil, s) }
func repeat(n int, parts ...any) []byte { return bytes.Repeat(code(parts...), n) }
func forever(parts ...any) []byte       { return code(opLoop, typeEmpty, code(parts...), opBr, 0, opEnd) }

func vector(items ...[]byte) []byte { return code(unsigned(len(items)), bytes.Join(items, nil)) }

func rawSection(id int, content ...any) []byte { return leb128.AppendSized(code(id), code(content...)) }

func rawModule(sections ...any) []byte { return code(magic, coreVersion, code(sections...)) }

// The types of every testModule.
const (
	voidToVoid = iota
	intToInt
	intToPair
)

// function has i32 locals. Its last end is implied.
type function struct {
	signature, locals int
	code              []byte
}

// testModule exports the first of its own functions as "run".
type testModule struct {
	functions []function
	imported  int              // functions among the imports
	items     map[int][][]byte // further items, by section
	raw       map[int][]byte   // whole contents, by section
}

func running(parts ...any) testModule {
	return testModule{functions: []function{{code: code(parts...)}}}
}

func (m testModule) with(section int, items ...[]byte) testModule {
	if m.items == nil {
		m.items = map[int][][]byte{}
	}
	m.items[section] = items
	return m
}

func (m testModule) withMemory(pages int) testModule {
	return m.with(sectionMemory, code(0, unsigned(pages)))
}

func (m testModule) encode() []byte {
	items := map[int][][]byte{
		sectionType: {
			code(typeFunction, 0, 0),
			code(typeFunction, 1, typeI32, 1, typeI32),
			code(typeFunction, 1, typeI32, 2, typeI32, typeI32),
		},
		sectionExport: {code(text("run"), kindFunction, m.imported)},
	}
	for _, f := range m.functions {
		items[sectionFunction] = append(items[sectionFunction], code(f.signature))
		items[sectionCode] = append(items[sectionCode], leb128.AppendSized(nil, code(1, unsigned(f.locals), typeI32, f.code, opEnd)))
	}
	module := rawModule()
	for _, id := range sectionOrder {
		id := int(id)
		if all := append(items[id], m.items[id]...); len(all) > 0 {
			module = append(module, rawSection(id, vector(all...))...)
		} else if m.raw[id] != nil {
			module = append(module, rawSection(id, m.raw[id])...)
		}
	}
	return module
}
