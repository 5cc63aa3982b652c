package transform

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/sdk/guest"
)

func withProcessors(t *testing.T, count int) {
	before := processors
	processors = count
	t.Cleanup(func() { processors = before })
}

func TestASharedBatchGivesWhatAWholeOneDoes(t *testing.T) {
	withProcessors(t, maxWorkers)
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
		if _, workers := shared.chain.plan(&batch, 0); workers < 2 {
			t.Fatal("a slow batch is not shared")
		}
		shared.send(t, bodies...)
		plain.send(t, bodies...)
		what := strings.Join(interceptors, ", ")
		expect(t, what, shared.passed, plain.passed...)
		expect(t, what, slices.Sorted(slices.Values(shared.failed)), slices.Sorted(slices.Values(plain.failed))...)
	}
}

func TestABatchThatRunsAsideGivesAtOnceWhatAWholeOneDoes(t *testing.T) {
	withProcessors(t, 2)
	random := rand.New(rand.NewPCG(7, 8))
	for round := range 40 {
		interceptors := []string{"type = " + toys.Describe().Transforms[round%len(toys)].Name, "type = tag"}
		var batch event.Batch
		var bodies []string
		for n := range 1 + random.IntN(40) {
			bodies = append(bodies, fmt.Sprintf("%c%c %d %*s", "aaadfp"[random.IntN(6)], "aadf"[random.IntN(4)], n, random.IntN(asideCallSize/4), ""))
			batch.Add(0, []byte(bodies[n]))
		}
		aside, plain := newRig(t, toyLoader(false), interceptors...), newRig(t, toyLoader(false), interceptors...)
		output := &counted{Output: aside}
		if err := aside.chain.RunAside(t.Context(), &batch, false, output); err != nil || output.passes > 1 {
			t.Fatalf("%d passes, or: %v", output.passes, err)
		}
		plain.send(t, bodies...)
		expect(t, interceptors[0], aside.passed, plain.passed...)
		expect(t, interceptors[0], slices.Sorted(slices.Values(aside.failed)), slices.Sorted(slices.Values(plain.failed))...)
	}
}

func TestOnlyBatchesThatAreKnownToBeQuickRunSideBySide(t *testing.T) {
	withProcessors(t, 2)
	var batch event.Batch
	for range 100 {
		batch.Add(0, nil)
	}
	chain := newRig(t, toyLoader(true), "type = tag").chain
	for eventTime, want := range map[time.Duration]int{0: 1, time.Microsecond: 2, maxAsideTime / 50: 1} {
		chain.eventTime.Store(int64(eventTime))
		if got := chain.Workers(&batch); got != want {
			t.Errorf("%d workers at %v an event, want %d", got, eventTime, want)
		}
	}
}

type counted struct {
	Output
	passes int
}

func (c *counted) Pass(ctx context.Context, batch *event.Batch) error {
	c.passes++
	return c.Output.Pass(ctx, batch)
}

func TestABatchStaysWholeWhereSharingWouldBeWrongOrGainNothing(t *testing.T) {
	withProcessors(t, 2)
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
		others    int
	}{
		"a transform with state":  {stateful, time.Millisecond, 0},
		"a quick transform":       {toyLoader(true), time.Microsecond, 0},
		"every processor is busy": {toyLoader(true), time.Millisecond, 1},
	} {
		chain := newRig(t, test.loader, "type = tag").chain
		chain.eventTime.Store(int64(test.eventTime))
		if _, workers := chain.plan(&batch, test.others); workers != 1 {
			t.Errorf("%s: %d workers", name, workers)
		}
	}
}

func TestATransformThatNestsOneWithStateIsNotShared(t *testing.T) {
	withProcessors(t, 2)
	for stateful, want := range map[bool]int{false: 2, true: 1} {
		outer := guest.Module{plain("outer", func(*guest.Event) error { return nil })}
		loader := toyLoader(false)
		for i := range loader.stock[0].Description.Transforms {
			loader.stock[0].Description.Transforms[i].Stateful = stateful
		}
		loader.stock = append(loader.stock, &Stock{Description: outer.Describe(), Native: outer.Instantiate, Prepare: func(p *Preparation) bool {
			p.Services["inner"] = p.Nest(config.NewSection(new(config.Report), "tag", "tag", config.Position{}, nil))
			return p.Services["inner"] != nil
		}})
		if got := newRig(t, loader, "type = outer").chain.idleWorkers(new(event.Batch), 0); got != want {
			t.Errorf("stateful = %v: %d workers, want %d", stateful, got, want)
		}
	}
}

func TestABatchInPartsHoldsUpAStopNoLongerThanAWholeOne(t *testing.T) {
	withProcessors(t, 2)
	for _, isAlone := range []bool{false, true} {
		for eventTime, finishes := range map[time.Duration]bool{time.Millisecond: true, 400 * time.Millisecond: false} {
			synctest.Test(t, func(t *testing.T) {
				slow := guest.Module{plain("slow", func(*guest.Event) error {
					time.Sleep(eventTime)
					return nil
				})}
				r := newRig(t, NewLoader(nil, []*Stock{{Description: slow.Describe(), Native: slow.Instantiate}}, true), "type = slow")
				r.chain.eventTime.Store(int64(eventTime))
				var batch event.Batch
				for range 24 {
					batch.Add(0, make([]byte, asideCallSize))
				}
				halted, halt := context.WithCancel(t.Context())
				halt()
				began := time.Now()
				err := r.chain.RunAside(halted, &batch, isAlone, r)
				if took := time.Since(began); (err == nil) != finishes || (len(r.passed) > 0) != finishes || took > 3*time.Second {
					t.Errorf("alone = %v, %v an event: %d passed in %v on the simulated clock, with the error %v", isAlone, eventTime, len(r.passed), took, err)
				}
			})
		}
	}
}
