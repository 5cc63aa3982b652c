package transform

import (
	"encoding/binary"
	"errors"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/sandbox"
	"github.com/millrace/millrace/sdk/abi"
	"github.com/millrace/millrace/sdk/settings"
)

const keepAll = abi.KeepBody | abi.KeepFields

func field(kind abi.Type, name, value string) []byte { return abi.AppendField(nil, kind, name, value) }

func number(bits uint64) string { return string(binary.LittleEndian.AppendUint64(nil, bits)) }

func emit(index uint32, flags abi.Flags, body string, fields ...[]byte) []byte {
	record := append(abi.AppendRecord(nil, 0, []byte(body)), slices.Concat(fields...)...)
	abi.SealRecord(record)
	return append(abi.AppendVerdict(nil, index, abi.Emit, flags, 0), record...)
}

func fail(index uint32, reason string) []byte {
	return abi.AppendReason(abi.AppendRecord(abi.AppendVerdict(nil, index, abi.Fail, 0, 0), 0, nil), reason)
}

// applied carries out verdicts on the events "one a=1 b=2" and "two".
func applied(verdicts []byte) (*result, *fault) {
	var input event.Batch
	input.Add(7, []byte("one"))
	input.AddHeader("a", "1")
	input.AddHeader("b", "2")
	input.Add(7, []byte("two"))
	s := &step{stages: []*stage{{}}, policy: policy{deadLetter, sandbox.Limits{Memory: 4096}}}
	r := newResult(s)
	return r, r.apply(s, span{&input, 0, 2}, verdicts)
}

func TestVerdicts(t *testing.T) {
	var churn [][]byte
	for n := range 50 {
		churn = append(churn, field(abi.Remove, "a", ""), field(abi.String, "a", strconv.Itoa(n)))
	}
	for name, test := range map[string]struct {
		verdicts []byte
		want     []string
	}{
		"drop":    {abi.AppendVerdict(nil, 1, abi.Drop, 0, 0), []string{"one a=1 b=2"}},
		"replace": {emit(0, 0, "new", field(abi.String, "c", "3")), []string{"new c=3", "two"}},
		"patch":   {emit(0, keepAll, "", field(abi.String, "a", "9"), field(abi.Remove, "b", "")), []string{"one a=9", "two"}},
		"churn":   {emit(0, keepAll, "", churn...), []string{"one a=49 b=2", "two"}},
		"several": {append(emit(1, 0, "x"), emit(1, abi.KeepBody, "")...), []string{"one a=1 b=2", "x", "two"}},
		"names with one hash": {
			emit(0, keepAll, "", field(abi.String, "axb", "3"), field(abi.String, "ayb", "4")), []string{"one a=1 axb=3 ayb=4 b=2", "two"},
		},
		"two strings": {emit(1, keepAll, "", field(abi.String, "v", "1"), field(abi.String, "v", "2")), []string{"one a=1 b=2", `two v=["1","2"]`}},
		"types": {
			emit(1, keepAll, "", field(abi.Int, "i", number(math.MaxUint64)), field(abi.Float, "f", number(math.Float64bits(0.5))),
				field(abi.Bool, "t", "\x01"), field(abi.Null, "n", ""), field(abi.JSON, "j", "{}")),
			[]string{"one a=1 b=2", "two f=0.5 i=-1 j={} t=true"},
		},
		"several values": {
			emit(1, keepAll, "", field(abi.String, "v", `<"1">`), field(abi.Int, "v", number(2)), field(abi.Null, "v", ""),
				field(abi.JSON, "v", "{"), field(abi.Float, "v", number(math.Float64bits(math.NaN())))),
			[]string{"one a=1 b=2", `two v=["<\"1\">",2,null,"{","NaN"]`},
		},
	} {
		r, stopped := applied(test.verdicts)
		if stopped != nil {
			t.Fatalf("%s: %v", name, stopped.cause)
		}
		var got rig
		_ = got.Pass(t.Context(), &r.passed)
		expect(t, name, got.passed, test.want...)
	}
}

func TestBadVerdictsAreAFault(t *testing.T) {
	for _, test := range []struct {
		verdicts []byte
		want     error
	}{
		{[]byte{1, 2, 3}, abi.ErrVerdictSize},
		{abi.AppendVerdict(nil, 0, 9, 0, 0), abi.ErrVerdictKind},
		{abi.AppendVerdict(nil, 2, abi.Drop, 0, 0), errVerdictIndex},
		{abi.AppendVerdict(nil, 0, abi.Drop, 0, 1), errVerdictIndex},
		{append(emit(1, 0, ""), emit(0, 0, "")...), errVerdictIndex},
		{emit(0, 0, "body")[:25], abi.ErrRecordSize},
		{emit(0, 0, "", field(abi.Int, "i", "1")), abi.ErrFieldValue},
		{slices.Repeat(emit(0, keepAll, ""), 150), errOutputSize},
		{slices.Repeat(fail(0, ""), 20), errOutputSize},
		{emit(0, 0, "", slices.Repeat(field(abi.Remove, "a", ""), maxFields+1)), errFieldCount},
	} {
		if _, stopped := applied(test.verdicts); stopped == nil || !errors.Is(stopped.cause, test.want) {
			t.Errorf("got %v, want %v", stopped, test.want)
		}
	}
}

func FuzzVerdicts(f *testing.F) {
	f.Add(emit(0, keepAll, "", field(abi.String, "a", "9"), field(abi.Int, "a", number(3))))
	f.Add(fail(1, "why"))
	f.Fuzz(func(t *testing.T, verdicts []byte) {
		r, stopped := applied(verdicts)
		defer r.release()
		if stopped != nil {
			return
		}
		if err := new(event.Batch).AppendEncoded(r.passed.Bytes()); err != nil || r.failed.Len() != len(r.failures) {
			t.Fatalf("malformed result: %v, %d events for %d failures", err, r.failed.Len(), len(r.failures))
		}
		for i := range r.passed.Len() {
			seen := map[string]bool{}
			for name := range r.passed.At(i).Headers() {
				if seen[string(name)] {
					t.Fatalf("the header %q stands twice", name)
				}
				seen[string(name)] = true
			}
		}
	})
}

func TestAModuleCannotChooseTheFileThatItReads(t *testing.T) {
	file := settings.Key{Name: "f", Type: settings.TypeFile}
	for _, keys := range [][]settings.Key{
		{{Name: "f", Type: settings.TypeFile, Default: "secret"}},
		{file, {Name: "f", Default: "secret"}},
		{file, {Name: "*", Choices: []settings.Choice{{Name: "secret", Aliases: []string{"on"}}}}},
		{{Name: "f.*", Type: settings.TypeFile}, {Name: "f.x", Default: "secret"}},
	} {
		if checkKeys(keys) == nil {
			t.Errorf("%+v is accepted", keys)
		}
	}
	if err := checkKeys([]settings.Key{file, {Name: "g", Default: "1"}}); err != nil {
		t.Error(err)
	}
}
