package agent

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/config"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/transform"
	"github.com/millrace/millrace/core/watch"
	"github.com/millrace/millrace/sdk/guest"
)

const convoyFlow = `
a.sources = r
a.sources.r.type = counter
a.sources.r.channels = c
a.sources.r.interceptors = i
a.channels = c
a.channels.c.type = list
a.sinks = k
a.sinks.k.type = none
a.sinks.k.channel = c
a.sources.r.interceptors.i.type = `

// convoyRig is an agent whose source sends the numbers below count, one to a batch.
type convoyRig struct {
	drainChannel
	*testing.T
	dir   string
	count int
	// pushed is the number that the source cannot read again, and refused the one that the channel fails on.
	pushed, refused int
	// opened lets the channel take events.
	opened chan struct{}

	inside, mostInside atomic.Int32
	mu                 sync.Mutex
	seen, put, safe    []int
}

func newConvoyRig(t *testing.T, count int) *convoyRig {
	return &convoyRig{T: t, dir: t.TempDir(), count: count, pushed: -1, refused: -1, opened: make(chan struct{})}
}

func (r *convoyRig) note(list *[]int, n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	*list = append(*list, n)
}

func (r *convoyRig) Run(ctx context.Context, intake component.Intake) error {
	var batch event.Batch
	for n := 0; n < r.count && ctx.Err() == nil; n++ {
		batch.Reset()
		batch.Add(0, strconv.AppendInt(nil, int64(n), 10))
		safe := func() { r.note(&r.safe, n) }
		if n == r.pushed {
			safe = nil
		}
		if intake.Send(&batch, safe) != nil {
			break
		}
	}
	return nil
}

// transform is quicker on later events, and filters every fifth.
func (r *convoyRig) transform(e *guest.Event) error {
	n, err := strconv.Atoi(string(e.Body()))
	r.note(&r.seen, n)
	if inside := r.inside.Add(1); inside > 1 {
		r.mostInside.Store(inside)
	}
	time.Sleep(time.Duration(7-n%7) * time.Microsecond)
	r.inside.Add(-1)
	if n%5 == 4 {
		e.Drop()
	}
	return err
}

func (r *convoyRig) Put(ctx context.Context, batch *event.Batch, _ *component.Receipt) error {
	select {
	case <-r.opened:
	case <-ctx.Done():
		return ctx.Err()
	}
	n, err := strconv.Atoi(string(batch.At(0).Body()))
	if n == r.refused {
		return errors.New("refused")
	}
	r.note(&r.put, n)
	return err
}

func (r *convoyRig) read(text string) (*config.Agent, *config.Report) {
	path, report := filepath.Join(r.dir, "a.conf"), new(config.Report)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		r.Fatal(err)
	}
	return config.Load(path, config.Options{}, report).Agent("a"), report
}

func (r *convoyRig) start(text string) *Agent {
	build := func(*struct{}, *guest.Setup) (guest.Func, error) { return r.transform, nil }
	module := guest.Module{
		guest.Declare(guest.Info{Name: "stateless"}, build),
		guest.Declare(guest.Info{Name: "stateful", Stateful: true}, build),
	}
	model, _ := r.read(text)
	running, err := Start(Build(model, new(watch.Files), Options{
		Registry: &component.Registry{
			Sources: []component.Declaration[component.Source]{
				component.Declare(component.Info{Name: "counter"}, func(*struct{}, *component.Setup) (component.Source, error) { return r, nil }),
			},
			Channels: []component.Declaration[component.Channel]{
				component.Declare(component.Info{Name: "list"}, func(*struct{}, *component.Setup) (component.Channel, error) { return r, nil }),
			},
			Sinks: []component.Declaration[component.Sink]{
				component.Declare(component.Info{Name: "none"}, func(*struct{}, *component.Setup) (component.Sink, error) {
					return closingSink{closing: func() {}}, nil
				}),
			},
		},
		Transforms: transform.NewLoader(nil, []*transform.Stock{{Description: module.Describe(), Native: module.Instantiate}}, true),
		Log:        func(string, ...string) hclog.Logger { return hclog.NewNullLogger() },
		StateDir:   r.dir,
	}))
	if err != nil {
		r.Fatal(err)
	}
	return running
}

// finish expects that the numbers below end have gone through in order.
func (r *convoyRig) finish(running *Agent, end int) {
	close(r.opened)
	time.Sleep(time.Second)
	if err := running.Stop(r.Context()); err != nil {
		r.Error(err)
	}
	var want []int
	for n := range end {
		if n%5 != 4 {
			want = append(want, n)
		}
	}
	if !slices.Equal(r.put, want) {
		r.Errorf("the channel got %v, want %v", r.put, want)
	}
}

func TestBatchesThatAreTransformedSideBySideReachTheChannelInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newConvoyRig(t, 60)
		r.pushed = 31
		r.finish(r.start(convoyFlow+"stateless"), r.count)
		if len(r.safe) != r.count-1 || !slices.IsSorted(r.safe) {
			t.Errorf("%v are safe", r.safe)
		}
		if runtime.GOMAXPROCS(0) > 1 && r.mostInside.Load() == 0 {
			t.Error("no two batches were transformed at once")
		}
	})
}

func TestATransformWithStateSeesBatchesInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newConvoyRig(t, 60)
		r.finish(r.start(convoyFlow+"stateful"), r.count)
		if !slices.IsSorted(r.seen) || r.mostInside.Load() > 0 {
			t.Errorf("it saw %v, up to %d at once", r.seen, r.mostInside.Load())
		}
	})
}

func TestASourceReadsOnlyAFewBatchesAheadOfAFullChannel(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newConvoyRig(t, 100)
		running := r.start(convoyFlow + "stateless")
		time.Sleep(time.Second)
		synctest.Wait()
		if len(r.seen) > 5 {
			t.Errorf("%d batches are under way", len(r.seen))
		}
		r.finish(running, r.count)
	})
}

func TestNoBatchFollowsOneThatFailed(t *testing.T) {
	for _, refused := range []int{0, 3, 12} {
		t.Run(fmt.Sprint(refused), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newConvoyRig(t, 60)
				r.refused = refused
				r.finish(r.start(convoyFlow+"stateless"), refused)
				if len(r.safe) != refused || len(r.seen) == r.count {
					t.Errorf("%v are safe, and %d were read", r.safe, len(r.seen))
				}
			})
		})
	}
}

func TestRemovingAnotherChannelDoesNotEndASourceThatWaitsForItsOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newConvoyRig(t, 20)
		running := r.start(convoyFlow + "stateless\na.channels = c d\na.channels.d.type = list\na.sinks = k l\na.sinks.l.type = none\na.sinks.l.channel = d")
		time.Sleep(time.Second)
		model, report := r.read(convoyFlow + "stateless")
		if running.Reload(t.Context(), model, report, new(watch.Files)); len(running.channels) != 1 {
			t.Fatal(report.Diagnostics())
		}
		r.finish(running, r.count)
	})
}
