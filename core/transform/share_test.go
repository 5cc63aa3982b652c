package transform

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/millrace/millrace/core/event"
)

func TestASharedBatchGivesWhatAWholeOneDoes(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(maxWorkers))
	random := rand.New(rand.NewPCG(5, 6))
	for round := range 200 {
		var interceptors, bodies []string
		for range 1 + random.IntN(3) {
			interceptors = append(interceptors, "type = "+toys.Describe().Transforms[random.IntN(len(toys))].Name)
		}
		var batch event.Batch
		for n := range 2 + random.IntN(60) {
			bodies = append(bodies, fmt.Sprintf("%c%c %d", "aaadfp"[random.IntN(6)], "aadf"[random.IntN(4)], n))
			batch.Add(0, []byte(bodies[n]))
		}
		shared, plain := newRig(t, toyLoader(round%2 == 0), interceptors...), newRig(t, toyLoader(round%2 == 0), interceptors...)
		shared.chain.eventTime.Store(int64(time.Millisecond))
		if _, workers := shared.chain.plan(&batch, 1); workers < 2 {
			t.Fatal("a slow batch is not shared")
		}
		shared.send(t, bodies...)
		plain.send(t, bodies...)
		what := strings.Join(interceptors, ", ")
		expect(t, what, shared.passed, plain.passed...)
		expect(t, what, slices.Sorted(slices.Values(shared.failed)), slices.Sorted(slices.Values(plain.failed))...)
	}
}

func TestABatchStaysWholeWhereSharingWouldBeWrongOrGainNothing(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(2))
	var batch event.Batch
	for range 100 {
		batch.Add(0, nil)
	}
	stateful := toyLoader(true)
	for i := range stateful.stock[0].Description.Transforms {
		stateful.stock[0].Description.Transforms[i].Stateful = true
	}
	for name, test := range map[string]struct {
		loader    *Loader
		eventTime time.Duration
		running   int
	}{
		"a transform with state":  {stateful, time.Millisecond, 1},
		"a quick transform":       {toyLoader(true), time.Microsecond, 1},
		"every processor is busy": {toyLoader(true), time.Millisecond, 2},
	} {
		chain := newRig(t, test.loader, "type = tag").chain
		chain.eventTime.Store(int64(test.eventTime))
		if _, workers := chain.plan(&batch, test.running); workers != 1 {
			t.Errorf("%s: %d workers", name, workers)
		}
	}
}
