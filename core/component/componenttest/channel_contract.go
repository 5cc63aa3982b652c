package componenttest

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/disk/disktest"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/sdk/settings"
)

// ChannelRig returns the settings of a channel that keeps its files below folder, and is
// full at so many events.
type ChannelRig func(folder string, capacity int) settings.Values

// CheckChannel holds a type of channel to component.Channel, component.Lease and component.Gauged.
func CheckChannel(t *testing.T, declaration component.Declaration[component.Channel], rig ChannelRig) {
	on := func(t *testing.T) *channelBench {
		return &channelBench{bench: newBench(t, declaration, nil), rig: rig}
	}
	t.Run("returned events come first", func(t *testing.T) { on(t).checkOrder() })
	t.Run("Take and Drain wait", func(t *testing.T) { on(t).checkWaits() })
	// These need a capacity in events, which nobody can count where many agents put and take.
	if !declaration.Shared {
		t.Run("a full channel makes Put wait", func(t *testing.T) { on(t).checkFull() })
		t.Run("a Put that is cut short keeps all or nothing", func(t *testing.T) { on(t).checkStoppedPut() })
		t.Run("new settings keep the events", func(t *testing.T) { on(t).checkReconfigure() })
		t.Run("it tells what it holds", func(t *testing.T) { on(t).checkBacklog() })
	} else {
		t.Run("it tells what its server holds", func(t *testing.T) { on(t).checkSharedBacklog() })
	}
	t.Run("many putters and takers", func(t *testing.T) {
		forEachSeed(t, func(t *testing.T, random *rand.Rand) { on(t).checkTraffic(random) })
	})
}

// CheckChannelStorage holds a type of channel to its contract with each disk fault at each point.
func CheckChannelStorage(t *testing.T, declaration component.Declaration[component.Channel], rig ChannelRig) {
	forEachDiskFault(t, func(t *testing.T, d *disktest.Disk, killed bool) {
		(&channelBench{bench: newBench(t, declaration, d), rig: rig}).checkDiskFault(killed)
	})
}

type channelBench struct {
	bench[component.Channel]
	rig ChannelRig
	component.Channel
	// close is Close, which also runs when the test ends.
	close func() error
}

const roomy = 100_000

func (b *channelBench) tryOpen(capacity int) error {
	b.Channel = b.build(b.rig(b.folder, capacity))
	err := b.Open()
	if err == nil {
		closeOnce := sync.OnceValue(b.Close)
		b.close = closeOnce
		b.Cleanup(func() { _ = closeOnce() })
	}
	return err
}

func (b *channelBench) open(capacity int) { b.must(b.tryOpen(capacity)) }

// parcel is the events of one Put.
type parcel struct {
	numbers []int
	// replayable says that they come with a receipt, and safe counts its calls.
	replayable bool
	safe       atomic.Int32
}

func (b *channelBench) put(ctx context.Context, p *parcel) (err error) {
	var receipt *component.Receipt
	if p.replayable {
		receipt = component.NewReceipt(func() { p.safe.Add(1) })
	}
	lend(p.numbers, func(batch *event.Batch) { err = b.Put(ctx, batch, receipt) })
	if err == nil {
		receipt.Release()
	}
	return err
}

func (b *channelBench) push(from, to int) {
	b.Helper()
	b.must(b.put(b.Context(), &parcel{numbers: span(from, to)}))
}

func (b *channelBench) offer(from, to int) (took bool) {
	b.Helper()
	b.await("Offer", start(func() { lend(span(from, to), func(batch *event.Batch) { took = b.Offer(batch) }) }))
	return took
}

func (b *channelBench) take() (component.Lease, []int) {
	b.Helper()
	ctx, cancel := context.WithTimeout(b.Context(), patience)
	defer cancel()
	lease, err := b.Take(ctx)
	b.must(err)
	return lease, numbersIn(b, lease.Batch())
}

// lastNumber marks the end of what a channel holds, which spares a wait for more.
const lastNumber = 9_999_999

// takeAll commits and returns all that the channel holds.
func (b *channelBench) takeAll() (numbers []int) {
	b.Helper()
	var err error
	marked := start(func() { err = b.put(b.Context(), &parcel{numbers: []int{lastNumber}}) })
	for !slices.Contains(numbers, lastNumber) {
		lease, taken := b.take()
		numbers = append(numbers, taken...)
		lease.Commit()
	}
	b.await("Put", marked)
	b.must(err)
	return slices.DeleteFunc(numbers, func(n int) bool { return n == lastNumber })
}

func (b *channelBench) expectToHold(numbers []int) {
	b.Helper()
	expectBodies(b, bodiesOf(b.takeAll()), bodiesOf(numbers))
}

func (b *channelBench) checkOrder() {
	b.open(roomy)
	b.push(0, 0)
	b.push(0, 10)
	lease, _ := b.take()
	b.push(10, 20)
	lease.Return(make([]bool, lease.Batch().Len()))

	lease, taken := b.take()
	expectBodies(b, bodiesOf(taken), Bodies(0, len(taken)))
	settled := make([]bool, len(taken))
	for i := range settled {
		settled[i] = i%3 != 1
	}
	lease.Return(settled)
	b.expectToHold(slices.DeleteFunc(span(0, 20), func(n int) bool { return n < len(settled) && settled[n] }))
}

func (b *channelBench) checkFull() {
	b.open(10)
	if !b.offer(0, 5) {
		b.Fatal("an empty channel refused an offer")
	}
	b.push(5, 30) // It is not full yet, so it takes the batch whole.
	if b.offer(100, 101) {
		b.Fatal("a full channel took an offer")
	}
	var err error
	putting := start(func() { err = b.put(b.Context(), &parcel{numbers: span(30, 35)}) })
	b.expectWaiting("a Put into a full channel", putting)
	var numbers []int
	for len(numbers) < 35 {
		lease, taken := b.take()
		numbers = append(numbers, taken...)
		lease.Commit()
	}
	b.await("Put", putting)
	b.must(err)
	expectBodies(b, bodiesOf(append(numbers, b.takeAll()...)), Bodies(0, 35))
}

func (b *channelBench) checkStoppedPut() {
	b.open(10)
	b.push(0, 10)
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	var err error
	putting := start(func() { err = b.put(ctx, &parcel{numbers: span(10, 20)}) })
	b.expectWaiting("a Put into a full channel", putting)
	cancel()
	b.await("a Put whose context has ended", putting)
	b.must(b.close())
	b.open(10)
	if err == nil {
		b.expectToHold(span(0, 20))
	} else {
		b.expectToHold(span(0, 10))
	}
}

func (b *channelBench) checkWaits() {
	b.open(roomy)
	b.await("Drain of an empty channel", start(func() { b.Drain(b.Context()) }))
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	var lease component.Lease
	var err error
	taking := start(func() { _, err = b.Take(ctx) })
	b.expectWaiting("a Take from an empty channel", taking)
	cancel()
	if b.await("a Take whose context has ended", taking); err == nil {
		b.Fatal("an empty channel lent something")
	}

	taking = start(func() { lease, err = b.Take(b.Context()) })
	b.expectWaiting("a Take from an empty channel", taking)
	p := &parcel{numbers: []int{0}, replayable: true}
	b.must(b.put(b.Context(), p))
	b.await("Take", taking)
	b.must(err)
	b.await("a Drain whose context has ended", start(func() { b.Drain(ended()) }))
	draining := start(func() { b.Drain(b.Context()) })
	if b.declaration.Volatile {
		if b.expectWaiting("Drain, with an event at risk,", draining); p.safe.Load() > 0 {
			b.Error("an event was called safe that a kill would lose")
		}
	}
	lease.Commit()
	b.await("Drain", draining)
	WaitFor(b, "the receipt", func() bool { return p.safe.Load() == 1 })
}

type foreignChannel struct{ component.Channel }

func (b *channelBench) checkReconfigure() {
	b.open(10)
	b.push(0, 10)
	if _, err := b.Reconfigure(foreignChannel{}); err == nil {
		b.Error("it took over the settings of a type that it cannot know")
	}
	apply, err := b.Reconfigure(Build(b, b.declaration, b.setup, b.rig(b.folder, 100)))
	b.must(err)
	putting := start(func() { err = b.put(b.Context(), &parcel{numbers: span(10, 20)}) })
	b.expectWaiting("a Put before the larger capacity was applied", putting)
	apply()
	b.await("a Put after it was applied", putting)
	b.must(err)
	b.expectToHold(span(0, 20))
}

// checkDiskFault counts a channel as responsible for events from the release of their
// receipt, or if they have none, from a Put into a durable channel or a Close that succeeds.
func (b *channelBench) checkDiskFault(killed bool) {
	var owed, arrived []int
	for run := range 2 {
		if killed && run == 1 {
			b.disk.Mend()
		}
		if b.tryOpen(roomy) != nil {
			continue
		}
		var accepted []*parcel
		for i := range 3 {
			// A channel may wait for its disk to recover.
			ctx, cancel := context.WithTimeout(b.Context(), time.Second)
			p := &parcel{numbers: span(run*12+i*4, run*12+i*4+4), replayable: i == 1}
			if b.put(ctx, p) == nil {
				accepted = append(accepted, p)
			}
			if i == 1 {
				arrived = append(arrived, b.commitSome(ctx)...)
			}
			cancel()
		}
		if run == 1 && !b.declaration.Volatile {
			b.disk.CutPower()
		}
		closed := b.close() == nil
		for _, p := range accepted {
			if p.safe.Load() > 0 || !p.replayable && (closed || !b.declaration.Volatile) {
				owed = append(owed, p.numbers...)
			}
		}
	}
	b.disk.Restart()
	b.open(roomy)
	Audit(b, Bodies(0, 24), bodiesOf(owed), bodiesOf(append(arrived, b.takeAll()...)))
}

func (b *channelBench) commitSome(ctx context.Context) []int {
	lease, err := b.Take(ctx)
	if err != nil {
		return nil
	}
	numbers := numbersIn(b, lease.Batch())
	settled := make([]bool, len(numbers))
	numbers = numbers[:(len(numbers)*3+3)/4]
	for i := range numbers {
		settled[i] = true
	}
	lease.Return(settled)
	return numbers
}
