package tap

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace/millrace/core/event"
)

func numbered(count int) *event.Batch {
	batch := new(event.Batch)
	for n := range count {
		batch.Add(0, fmt.Append(nil, n))
	}
	return batch
}

func TestAViewerThatDoesNotReadMissesEventsAndLearnsHowMany(t *testing.T) {
	var point Point
	viewer := Watch(map[string]*Point{"out": &point}, 0)
	defer viewer.Close()
	point.Pass(numbered(queueLength + 10))
	point.Pass(numbered(5))
	for n := range queueLength {
		if got := <-viewer.Samples(); string(got.Event.Body()) != fmt.Sprint(n) || got.Skipped != 0 || got.Side != "out" {
			t.Fatalf("sample %d is %+v", n, got)
		}
	}
	point.Pass(numbered(1))
	if got := <-viewer.Samples(); got.Skipped != 15 || point.Events() != queueLength+16 {
		t.Errorf("%d skipped of %d", got.Skipped, point.Events())
	}
}

func TestEachViewerHasItsOwnRateAndCopies(t *testing.T) {
	var point Point
	slow, quick := Watch(map[string]*Point{"in": &point}, 3), Watch(map[string]*Point{"in": &point}, 0)
	batch := numbered(50)
	point.Pass(batch)
	batch.Reset()
	batch.Add(0, []byte("other"))
	if len(slow.Samples()) != 3 || len(quick.Samples()) != 50 || string((<-slow.Samples()).Event.Body()) != "0" {
		t.Errorf("%d and %d samples", len(slow.Samples()), len(quick.Samples()))
	}
	if slow.Close(); !point.Watched() {
		t.Error("one viewer's leaving ended the other's view")
	}
	if quick.Close(); point.Watched() {
		t.Error("watched by no one")
	}
	if allocations := testing.AllocsPerRun(10, func() { point.Pass(batch) }); allocations != 0 || len(quick.Samples()) != 50 {
		t.Errorf("unwatched, a batch makes %v allocations", allocations)
	}
}

func TestALargeEventIsClipped(t *testing.T) {
	var batch event.Batch
	batch.Add(7, make([]byte, 3*MaxShown))
	batch.AddHeader("large", strings.Repeat("x", MaxShown))
	batch.AddHeader("small", "kept")
	got := Clip(batch.At(0))
	_, hasLarge := got.Event.Header("large")
	if small, _ := got.Event.Header("small"); !got.Clipped || got.Size != 3*MaxShown || len(got.Event.Body()) != MaxShown || hasLarge || string(small) != "kept" || got.Event.Time() != 7 {
		t.Errorf("got %d of %d bytes, clipped: %v, small: %q", len(got.Event), got.Size, got.Clipped, small)
	}
}

func BenchmarkUnwatched(b *testing.B) {
	var point Point
	for batch := numbered(1000); b.Loop(); {
		point.Pass(batch)
	}
}
