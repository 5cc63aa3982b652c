package spare

import (
	"runtime"
	"testing"
)

func TestValuesComeBackOnceAndLatestFirst(t *testing.T) {
	var list List[[64]byte]
	first, second := list.Get(), list.Get()
	list.Put(first)
	list.Put(second)
	if list.Get() != second || list.Get() != first {
		t.Error("the values did not come back, latest first")
	}
	if third := list.Get(); third == first || third == second {
		t.Error("a value in use was handed out")
	}
}

func TestTheCollectorTakesWhatIsUnused(t *testing.T) {
	var list List[[64]byte]
	list.Put(&[64]byte{1})
	runtime.GC()
	if list.Get()[0] != 0 {
		t.Error("the list kept a value alive")
	}
}
