package route

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"golang.org/x/time/rate"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
)

// Router puts a source's events into its channels. Many goroutines may use it at once.
type Router struct {
	selector *Selector
	channels []component.Channel
	names    []string
	log      hclog.Logger
	counters *component.Counters

	unrouted, missed loss
	shares           sync.Pool
}

// loss counts events that the configuration lets go, and paces the log's word of them.
type loss struct {
	total *atomic.Int64
	pace  rate.Sometimes
}

// share is what one channel gets of a batch. Where the channel is required for some
// events and optional for others, they go in together and so keep their order.
type share struct {
	events   *event.Batch
	required bool
}

// NewRouter returns a router to a source's channels, which have these names.
func NewRouter(selector *Selector, channels []component.Channel, names []string, log hclog.Logger, counters *component.Counters) *Router {
	r := &Router{selector: selector, channels: channels, names: names, log: log, counters: counters}
	r.unrouted.total, r.unrouted.pace.Interval = &counters.Filtered, time.Minute
	r.missed.total, r.missed.pace.Interval = counters.Get("missed_by_optional"), time.Minute
	r.shares.New = func() any { return new(make([]share, len(channels))) }
	return r
}

// Send returns when the required channels have taken the batch. Optional channels
// come last, so that they get only what the others have accepted.
func (r *Router) Send(ctx context.Context, batch *event.Batch, receipt *component.Receipt) error {
	r.counters.In.Pass(batch)
	if r.selector.byValue != nil || r.selector.pick != nil {
		return r.divide(ctx, batch, receipt)
	}
	for _, index := range r.selector.fallback.Required {
		if err := r.channels[index].Put(ctx, batch, receipt); err != nil {
			return err
		}
	}
	for _, index := range r.selector.fallback.Optional {
		r.offer(index, batch)
	}
	r.counters.Out.Pass(batch)
	return nil
}

func (r *Router) divide(ctx context.Context, batch *event.Batch, receipt *component.Receipt) error {
	pooled := r.shares.Get().(*[]share)
	defer r.shares.Put(pooled)
	shares := *pooled
	for i := range shares {
		shares[i] = share{events: event.NewBatch()}
	}
	defer func() {
		for _, share := range shares {
			share.events.Release()
		}
		clear(shares)
	}()

	routed := 0
	for i := range batch.Len() {
		e := batch.At(i)
		route := r.selector.Route(e)
		for _, index := range route.Required {
			shares[index].events.Append(e)
			shares[index].required = true
		}
		for _, index := range route.Optional {
			shares[index].events.Append(e)
		}
		if len(route.Required)+len(route.Optional) == 0 {
			r.filter(e)
		} else {
			routed++
			r.counters.Out.Show(batch, i, i+1)
		}
	}
	for index, share := range shares {
		if share.required {
			if err := r.channels[index].Put(ctx, share.events, receipt); err != nil {
				return err
			}
		}
	}
	for index, share := range shares {
		if !share.required && share.events.Len() > 0 {
			r.offer(index, share.events)
		}
	}
	r.counters.Out.Count(routed)
	return nil
}

func (r *Router) filter(e event.Event) {
	total := r.unrouted.total.Add(1)
	r.unrouted.pace.Do(func() {
		const shown = 100
		value, _ := e.Header(r.selector.header)
		r.log.Warn("filtered an event: its header has no mapping, and the selector has no default",
			"header", r.selector.header, "value", string(value[:min(len(value), shown)]), "filtered_so_far", total)
	})
}

func (r *Router) offer(index int, batch *event.Batch) {
	if r.channels[index].Offer(batch) {
		return
	}
	total := r.missed.total.Add(int64(batch.Len()))
	r.missed.pace.Do(func() {
		r.log.Warn("an optional channel is full, and misses events", "channel", r.names[index], "missed_so_far", total)
	})
}
