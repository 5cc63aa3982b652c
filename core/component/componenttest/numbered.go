package componenttest

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/event"
)

// Body is the body of the numbered event n: one line, of which every part depends on n.
// Most are short, and every sixteenth is about 8 KiB.
func Body(n int) string {
	repeats := 1 + n*7%11
	if n%16 == 5 {
		repeats = 1000
	}
	return strings.Repeat(fmt.Sprintf("%07d;", n), repeats) + "end"
}

// Bodies are those of the numbered events from from up to, but without, to.
func Bodies(from, to int) []string {
	var bodies []string
	for n := from; n < to; n++ {
		bodies = append(bodies, Body(n))
	}
	return bodies
}

// Audit fails the test if an event that is owed has not arrived, or if one has arrived
// that is not exactly one of those offered. It returns the number of repeats.
func Audit(t testing.TB, offered, owed, arrived []string) (repeats int) {
	t.Helper()
	arrivals := make(map[string]int, len(offered))
	for _, body := range offered {
		arrivals[body] = 0
	}
	var strange, lost []string
	for _, body := range arrived {
		if count, known := arrivals[body]; known {
			arrivals[body]++
			repeats += min(count, 1)
		} else {
			strange = append(strange, body)
		}
	}
	for _, body := range owed {
		if arrivals[body] == 0 {
			lost = append(lost, body)
		}
	}
	if len(strange) > 0 {
		t.Errorf("%d events were invented or altered, first one of %d bytes: %.60q", len(strange), len(strange[0]), strange[0])
	}
	if len(lost) > 0 {
		t.Errorf("%d of %d events were lost, first %.60q", len(lost), len(owed), lost[0])
	}
	return repeats
}

func expectBodies(t testing.TB, got, want []string) {
	t.Helper()
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("event %d is %.60q, want %.60q", i, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("got %d events, want %d", len(got), len(want))
	}
}

// firstTime is that of the numbered event 0. Each is a millisecond after the one before.
const firstTime = 1_700_000_000_000

func addNumbered(batch *event.Batch, n int) {
	batch.Add(firstTime+int64(n), []byte(Body(n)))
	if n%3 > 0 {
		batch.AddHeader("number", strconv.Itoa(n))
	}
}

// lend passes a batch of numbered events to use, and then overwrites it, as its owner may.
func lend(numbers []int, use func(*event.Batch)) {
	var batch event.Batch
	for _, n := range numbers {
		addNumbered(&batch, n)
	}
	use(&batch)
	clear(batch.Bytes())
}

// numbersIn checks that each event is a numbered one, with its time and headers.
func numbersIn(t testing.TB, batch *event.Batch) []int {
	t.Helper()
	var numbers []int
	var want event.Batch
	for i := range batch.Len() {
		digits, _, _ := bytes.Cut(batch.At(i).Body(), []byte(";"))
		n, _ := strconv.Atoi(string(digits))
		want.Reset()
		if addNumbered(&want, n); !bytes.Equal(batch.At(i), want.At(0)) {
			t.Errorf("an event was invented or altered: %.80q", []byte(batch.At(i)))
		}
		numbers = append(numbers, n)
	}
	return numbers
}

func span(from, to int) []int {
	var numbers []int
	for n := from; n < to; n++ {
		numbers = append(numbers, n)
	}
	return numbers
}

func bodiesOf(numbers []int) []string {
	var bodies []string
	for _, n := range numbers {
		bodies = append(bodies, Body(n))
	}
	return bodies
}
