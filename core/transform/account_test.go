package transform

import (
	"math/rand/v2"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/status"
	"github.com/millrace/millrace/core/tap"
)

// countedRig gives each interceptor counters of its own.
func countedRig(t *testing.T, chains bool, interceptors ...string) (*rig, []*component.Counters) {
	r := newRig(t, toyLoader(chains), interceptors...)
	var counters []*component.Counters
	for _, stage := range r.chain.stages() {
		stage.setup.Counters = new(component.Counters)
		counters = append(counters, stage.setup.Counters)
	}
	return r, counters
}

func TestEachStagesFiguresAddUp(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	var sum status.Events
	for round := range 300 {
		chains := round%2 == 0
		types := []string{"tag", "judge", "judge\nonError = drop", "judge\nonError = pass", "split", "copy"}
		if chains {
			types = types[:4]
		}
		var interceptors, bodies []string
		for range 1 + random.IntN(5) {
			interceptors = append(interceptors, "type = "+types[random.IntN(len(types))])
		}
		for range 10 {
			bodies = append(bodies, string([]byte{"aaadfp"[random.IntN(6)], "a dfp"[random.IntN(5)], 'a'}))
		}
		r, counters := countedRig(t, chains, interceptors...)
		r.send(t, bodies...)
		flowing, letters := int64(len(bodies)), int64(0)
		for i, stage := range counters {
			e := stage.Events()
			if e.In != flowing || e.Added < 0 || e.In+e.Added != e.Out+e.Filtered+e.DeadLettered {
				t.Fatalf("%q on %q: stage %d was given %d, and counts %+v", interceptors, bodies, i, flowing, e)
			}
			flowing, letters = e.Out, letters+e.DeadLettered
			sum.Added, sum.Filtered, sum.DeadLettered = sum.Added+e.Added, sum.Filtered+e.Filtered, sum.DeadLettered+e.DeadLettered
		}
		if flowing != int64(len(r.passed)) || letters != int64(len(r.failed)) {
			t.Fatalf("%q on %q: counted %d and %d letters, but gave %d and %d", interceptors, bodies, flowing, letters, len(r.passed), len(r.failed))
		}
	}
	if sum.Added == 0 || sum.Filtered == 0 || sum.DeadLettered == 0 {
		t.Errorf("some outcome never came about: %+v", sum)
	}
}

func TestATapSeesBetweenStagesThatShareACall(t *testing.T) {
	r, counters := countedRig(t, true, "type = tag", "type = judge", "type = tag")
	viewer := tap.Watch(map[string]*tap.Point{"in": &counters[1].In, "out": &counters[1].Out}, 0)
	r.send(t, "a1", "d2")
	viewer.Close()
	r.send(t, "a3")
	var seen []string
	for len(viewer.Samples()) > 0 {
		sample := <-viewer.Samples()
		seen = append(seen, sample.Side+" "+show(sample.Event))
	}
	expect(t, "seen", seen, "in a1 tag=x", "in d2 tag=x", "out 1 judged=a1 tag=x")
	expect(t, "passed", r.passed, "1 judged=a1 tag=xx", "3 judged=a3 tag=xx")
	if got := counters[1].Events(); got != (status.Events{In: 3, Out: 2, Filtered: 1}) {
		t.Errorf("counted %+v", got)
	}
	for _, step := range r.chain.steps[0].apart.steps {
		if len(step.pool.idle) > 0 {
			t.Error("an instance outlasts the tap that it was made for")
		}
	}
}
