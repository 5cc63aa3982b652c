package sandbox

import (
	"bytes"
	"testing"

	"github.com/tetratelabs/wazero"
	"pgregory.net/rapid"

	"github.com/millrace/millrace/core/sandbox/leb128"
)

// withData returns a module with one page of memory, these segments, and any sections between.
func withData(between string, segments ...[]byte) []byte {
	const memory, export = "\x05\x03\x01\x00\x01", "\x07\x05\x01\x01m\x02\x00"
	data := append(leb128.AppendUnsigned(nil, len(segments)), bytes.Join(segments, nil)...)
	return leb128.AppendSized(append([]byte(preamble+memory+export+between), sectionData), data)
}

func at(address int, content []byte) []byte {
	return leb128.AppendSized(append(leb128.AppendSigned([]byte(beforeAddress), int64(address)), afterAddress...), content)
}

func TestAnOutlineFillsMemoryAsItsModuleDoes(t *testing.T) {
	engine := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	// memoryOf is nil for a module with a segment outside its memory.
	memoryOf := func(wasm []byte) []byte {
		module, err := engine.Instantiate(t.Context(), wasm)
		if err != nil {
			return nil
		}
		defer module.Close(t.Context())
		content, _ := module.Memory().Read(0, module.Memory().Size())
		return bytes.Clone(content)
	}
	rapid.Check(t, func(t *rapid.T) {
		base := rapid.SampledFrom([]int{0, 8000, 64_600}).Draw(t, "base")
		segment := rapid.Custom(func(t *rapid.T) []byte {
			return at(base+rapid.IntRange(0, 1000).Draw(t, "address"), rapid.SliceOfN(rapid.Byte(), 1, 8).Draw(t, "content"))
		})
		module := withData("", rapid.SliceOfN(segment, 0, 8).Draw(t, "segments")...)
		if want := memoryOf(module); want == nil && base == 0 || !bytes.Equal(memoryOf(outlineOf(module)), want) {
			t.Fatal("the memories differ")
		}
	})
}

func TestSegmentsThatLieCloseAreJoined(t *testing.T) {
	got := outlineOf(withData("", at(103, []byte("b")), at(5000, []byte("c")), at(100, []byte("a"))))
	if want := withData("", at(100, []byte("a\x00\x00b")), at(5000, []byte("c"))); !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOtherSegmentsStayAsTheyAre(t *testing.T) {
	a, b := at(1, []byte("a")), at(3, []byte("b"))
	for name, module := range map[string][]byte{
		"code may name them":    withData("\x0c\x01\x02", a, b),
		"one is passive":        withData("", a, b, []byte("\x01\x01c")),
		"one lies beyond 2 GiB": withData("", a, b, []byte(beforeAddress+"\x7f"+afterAddress+"\x01c")),
	} {
		if got := outlineOf(module); !bytes.Equal(got, module) {
			t.Errorf("%s: got %q", name, got)
		}
	}
}
