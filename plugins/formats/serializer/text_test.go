package serializer

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/event"
)

func TestHeadersOfAnySizeAreWrittenAsPlainFormattingWould(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	letters := func() string {
		text := make([]byte, random.IntN(blockSize+3)*random.IntN(3))
		for i := range text {
			text[i] = byte('a' + random.IntN(26))
		}
		return string(text)
	}
	for range 2000 {
		var batch event.Batch
		var pairs []string
		body, before := letters(), letters()
		batch.Add(0, []byte(body))
		for range random.IntN(5) {
			name, value := letters(), letters()
			batch.AddHeader(name, value)
			pairs = append(pairs, name+"="+value)
		}
		got := (&text{withHeaders: true}).Append([]byte(before), []event.Event{batch.At(0)})
		if want := fmt.Sprintf("%s{%s} %s", before, strings.Join(pairs, ", "), body); string(got) != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	}
}
