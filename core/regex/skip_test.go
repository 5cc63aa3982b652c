package regex

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestSkippingFindsWhatAPlainSearchDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func(size int, alphabet string) []byte {
		drawn := make([]byte, size)
		for i := range drawn {
			drawn[i] = alphabet[random.IntN(len(alphabet))]
		}
		return drawn
	}
	found := 0
	for range 20_000 {
		input := append(text(random.IntN(3)*random.IntN(2*fewSpan), "e"), text(random.IntN(80), "eeee=X ")...)
		wanted := text(1+random.IntN(5), "e=X")
		n := newNeedle(string(wanted))
		if got, want := n.index(input), bytes.Index(input, wanted); got != want {
			t.Fatalf("%q in %q: %d, want %d", wanted, input, got, want)
		} else if got >= 0 {
			found++
		}

		few, pos := text(1+random.IntN(maxFew), "=X!"), random.IntN(len(input)+1)
		want := len(input)
		if skip := bytes.IndexAny(input[pos:], string(few)); skip >= 0 {
			want = pos + skip
		}
		if got := skipToAny(input, pos, few); got != want {
			t.Fatalf("one of %q from %d in %q: %d, want %d", few, pos, input, got, want)
		}
	}
	if found < 1000 {
		t.Errorf("only %d searches found anything", found)
	}
}
