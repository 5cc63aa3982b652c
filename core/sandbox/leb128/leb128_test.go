package leb128

import (
	"math"
	"testing"

	"pgregory.net/rapid"
)

func TestWhatIsWrittenIsRead(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, constant, name := rapid.Int32Min(0).Draw(t, "count"), rapid.Int64().Draw(t, "constant"), rapid.String().Draw(t, "name")
		r := Reader{AppendSized(AppendSigned(AppendUnsigned(nil, int(count)), constant), name)}
		if r.Unsigned() != int(count) || r.Signed() != constant || string(r.Sized()) != name || len(r.Rest) > 0 {
			t.Fatal("it differs")
		}
	})
}

func TestANumberMustFitItsWidth(t *testing.T) {
	const unsigned, cutShort, tooLarge = 0, 0, -1
	for _, test := range []struct {
		encoded string
		bits    int
		value   int64
		size    int
	}{
		{"\x7f\x01", unsigned, 127, 1},
		{"\x81\x80\x80\x80\x00", unsigned, 1, 5},
		{"\xff\xff\xff\xff\x0f", unsigned, math.MaxUint32, 5},
		{"\x80\x80\x80\x80\x10", unsigned, 0, tooLarge},
		{"\x80\x80\x80\x80\x80\x00", unsigned, 0, tooLarge},
		{"\x80", unsigned, 0, cutShort},
		{"\x7f\x01", 32, -1, 1},
		{"\xc0\x00", 32, 64, 2},
		{"\x80\x80\x80\x80\x78", 32, math.MinInt32, 5},
		{"\x80\x80\x80\x80\x08", 32, 0, tooLarge},
		{"\x80\x80\x80\x80\x08", 33, 1 << 31, 5},
		{"\x80\x80\x80\x80\x80\x00", 32, 0, tooLarge},
		{"\x80\x80\x80\x80\x80\x80\x80\x80\x80\x7f", 64, math.MinInt64, 10},
		{"\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 64, 0, tooLarge},
		{"\x80", 64, 0, cutShort},
	} {
		value, size := Signed([]byte(test.encoded), test.bits)
		if test.bits == unsigned {
			var narrow uint32
			narrow, size = Unsigned([]byte(test.encoded))
			value = int64(narrow)
		}
		if value != test.value || size != test.size {
			t.Errorf("%#v: got %d in %d bytes", test, value, size)
		}
	}
}
