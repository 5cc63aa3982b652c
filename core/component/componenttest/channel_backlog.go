package componenttest

import (
	"fmt"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/status"
)

func (b *channelBench) backlog() status.Backlog {
	b.Helper()
	gauged, ok := b.Channel.(component.Gauged)
	if !ok {
		b.Fatal("the channel cannot tell what it holds")
	}
	return gauged.Backlog()
}

// expectBacklog takes the number of the oldest event, and a fill in tenths.
func (b *channelBench) expectBacklog(when string, events int64, oldest, tenths int) {
	b.Helper()
	got := b.backlog()
	want := status.Backlog{Events: events, Capacity: 10, Fill: float64(tenths) / 10}
	if events > 0 {
		want.Bytes, want.Oldest = max(1, got.Bytes), time.UnixMilli(firstTime+int64(oldest))
	}
	if got != want {
		b.Fatalf("%s, the backlog is %+v, want %+v", when, got, want)
	}
}

func (b *channelBench) checkBacklog() {
	b.open(10)
	b.expectBacklog("at first", 0, 0, 0)
	b.push(0, 4)
	b.expectBacklog("after a Put", 4, 0, 4)
	lease, _ := b.take()
	b.expectBacklog("during a lease", 4, 0, 4)
	lease.Return([]bool{true, false, true, false})
	b.expectBacklog("after two were settled", 2, 1, 2)
	b.push(4, 16)
	b.expectBacklog("beyond the capacity", 14, 1, 10)
	b.must(b.close())
	b.expectBacklog("after Close", 14, 1, 10)

	b.open(10)
	if got := b.backlog(); got.Events != 14 || got.Fill != 1 {
		b.Fatalf("Open resumed 14 events, and the backlog is %+v", got)
	}
	lease, _ = b.take()
	b.expectBacklog("in the next run", 14, 1, 10)
	lease.Commit()
	b.takeAll()
	b.expectBacklog("after all was committed", 0, 0, 0)
	b.offer(20, 21)
	b.expectBacklog("after an Offer", 1, 20, 1)
}

// checkSharedBacklog allows for a server that answers later, and in events or bytes alone.
func (b *channelBench) checkSharedBacklog() {
	await := func(events int64) {
		b.Helper()
		WaitFor(b, fmt.Sprint("a backlog of ", events), func() bool {
			got := b.backlog()
			if events == 0 {
				return max(got.Events, got.Bytes) == 0 && got.Oldest.IsZero()
			}
			return (got.Events == events || got.Events < 0 && got.Bytes > 0) && !got.Oldest.IsZero()
		})
	}
	b.open(roomy)
	b.push(0, 4)
	lease, _ := b.take()
	b.push(4, 9)
	await(9)
	lease.Commit()
	b.takeAll()
	await(0)
	b.must(b.close())
	b.await("Backlog after Close", start(func() { b.backlog() }))
}
