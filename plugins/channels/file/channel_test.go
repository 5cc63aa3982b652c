package file

import (
	"context"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/component/componenttest"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/state"
	"github.com/millrace/millrace/sdk/settings"
)

func TestEventsKeepTheirOrderHoweverTheyArePut(t *testing.T) {
	r := newRig(t, nil).open()
	for n := 0; n < 300; n += 30 {
		_, err := r.stagePut(t.Context(), n, n+10)
		must(t, err)
		if !r.Offer(numbered(n+10, n+20)) {
			t.Fatal("an offer was refused")
		}
		r.push(n+20, n+30)
	}
	r.expectToHold(sequence(0, 300)...)
}

// Sinks commit in any order and in part. What is left must come back, in order, and no more.
func TestRestartsRepeatNothingAndKeepTheOrder(t *testing.T) {
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := newRig(t, settings.Values{"maxFileSize": "500"})
		r.setup.Disk = quickDisk{}
		r.open()
		var left []int
		lent := map[component.Lease][]int{}
		var leases []component.Lease
		next, out := 0, 0
		for range 150 {
			switch action := random.IntN(10); {
			case action < 3:
				size := 1 + random.IntN(20)
				r.push(next, next+size)
				left, next = append(left, sequence(next, next+size)...), next+size
			case action < 6 && out < len(left):
				lease, numbers := r.take()
				lent[lease], leases, out = numbers, append(leases, lease), out+len(numbers)
			case action < 9 && len(leases) > 0:
				i := random.IntN(len(leases))
				lease, share := leases[i], random.IntN(4)
				settled := make([]bool, len(lent[lease]))
				for i, n := range lent[lease] {
					if settled[i] = random.IntN(3) < share; settled[i] {
						left = slices.DeleteFunc(left, func(other int) bool { return other == n })
					}
				}
				lease.Return(settled)
				leases, out = slices.Delete(leases, i, i+1), out-len(settled)
			case action == 9:
				r.restart()
				leases, out = nil, 0
				if found, problems := inspected(t, r.dir); !slices.Equal(found, left) || problems != nil || r.waiting() != int64(len(left)) {
					t.Fatalf("seed %d: counted %d and found %v with %v, want %v", seed, r.waiting(), found, problems, left)
				}
			}
		}
		r.restart()
		r.expectToHold(left...)
		must(t, r.Close())
	}
}

func TestAStopKeepsCommitsThatAlternateEventByEvent(t *testing.T) {
	const count = 20_000
	r := newRig(t, nil).open()
	r.push(0, count)
	lease, _ := r.take()
	settled := make([]bool, count)
	for i := range settled {
		settled[i] = i%2 == 1
	}
	lease.Return(settled)
	r.restart()
	r.expectToHold(slices.DeleteFunc(sequence(0, count), func(n int) bool { return settled[n] })...)
}

func TestALeaseIsBoundedButHoldsAnyOneEvent(t *testing.T) {
	r := newRig(t, nil).open()
	var batch event.Batch
	for i := range 100 {
		size := 100 << 10
		if i == 50 {
			size = 2 * chunkSize
		}
		batch.Add(int64(i), make([]byte, size))
	}
	must(t, r.Put(t.Context(), &batch, nil))
	for next := 0; next < batch.Len(); {
		lease, err := r.Take(t.Context())
		must(t, err)
		taken := lease.Batch()
		if !slices.Equal(taken.Bytes(), batch.Range(next, next+taken.Len())) || taken.Size() > chunkSize && taken.Len() > 1 {
			t.Fatalf("after %d events came %d, in %d bytes", next, taken.Len(), taken.Size())
		}
		next += taken.Len()
	}
}

// holdSyncs makes each sync of a segment wait until the result is closed.
func (r *rig) holdSyncs() (release chan struct{}, syncs *atomic.Int32) {
	release, syncs = make(chan struct{}), new(atomic.Int32)
	r.setup.Disk = quickDisk{before: func(operation, path string) error {
		if operation == "sync" && strings.HasSuffix(path, ".seg") {
			syncs.Add(1)
			<-release
		}
		return nil
	}}
	return release, syncs
}

func TestReceiptsWaitForASyncThatTheyShare(t *testing.T) {
	r := newRig(t, nil)
	release, syncs := r.holdSyncs()
	r.open()
	var receipts []chan struct{}
	for n := range 50 {
		safe, err := r.stagePut(t.Context(), n, n+1)
		must(t, err)
		receipts = append(receipts, safe)
		r.waitFor("the first sync", func() bool { return syncs.Load() == 1 })
	}
	if slices.ContainsFunc(receipts, isClosed) {
		t.Error("a receipt was released before the sync")
	}
	close(release)
	r.waitFor("the receipts", func() bool { return isClosed(receipts[49]) })
	if syncs.Load() != 2 {
		t.Errorf("50 puts took %d syncs", syncs.Load())
	}
}

func TestAnOptionalChannelDoesNotWaitForAStuckDisk(t *testing.T) {
	r := newRig(t, nil)
	release, _ := r.holdSyncs()
	r.open()
	defer close(release)
	var batch event.Batch
	batch.Add(0, make([]byte, 1<<20))
	taken := 0
	for taken < 100 && r.Offer(&batch) {
		taken++
	}
	if taken == 0 || taken > 2*offerStageSize>>20 {
		t.Errorf("it took %d MiB", taken)
	}
}

func TestAChannelThatIsFullOfBytesTakesMoreOnceItIsDrained(t *testing.T) {
	r := newRig(t, settings.Values{"byteCapacity": "2000"}).open()
	for round := range 3 {
		r.push(round*100, round*100+100)
		if r.Offer(numbered(0, 1)) {
			t.Fatal("a full channel took an offer")
		}
		r.expectToHold(sequence(round*100, round*100+100)...)
	}
}

func TestSpaceIsGivenBackAsItDrains(t *testing.T) {
	r := newRig(t, settings.Values{"maxFileSize": "1000"}).open()
	r.push(0, 100)
	first, _ := r.take()
	r.push(100, 110)
	full := r.storedSize()
	first.Commit()
	r.waitFor("the first segment to go", func() bool { return r.storedSize() < full/2 })
	r.expectToHold(sequence(100, 110)...)
	r.waitFor("the last segment to go", func() bool { return r.storedSize() == 0 })
	r.push(110, 120)
	r.restart()
	r.expectToHold(sequence(110, 120)...)
}

func TestMinimumRequiredSpaceHoldsSourcesUntilItIsLowered(t *testing.T) {
	r := newRig(t, nil).open()
	r.push(0, 5)
	r.values["minimumRequiredSpace"] = "9000000000000000000"
	r.restart()
	put := make(chan error, 1)
	go func() { put <- r.Put(t.Context(), numbered(5, 10), nil) }()
	r.waitFor("the complaint", func() bool { return strings.Contains(r.setup.Health.Problems()[storing], "minimumRequiredSpace") })
	lease, taken := r.take()
	if lease.Commit(); !slices.Equal(taken, sequence(0, 5)) || len(put) > 0 {
		t.Fatalf("took %v, and %d puts returned", taken, len(put))
	}

	r.values["minimumRequiredSpace"] = "1"
	apply, err := r.Reconfigure(componenttest.Build(t, Declaration, r.setup, r.values))
	must(t, err)
	apply()
	must(t, <-put)
	r.expectToHold(sequence(5, 10)...)
	if problems := r.setup.Health.Problems(); len(problems) > 0 {
		t.Errorf("still unhealthy: %v", problems)
	}
}

func TestAStopGoesBelowMinimumRequiredSpace(t *testing.T) {
	r := newRig(t, settings.Values{"minimumRequiredSpace": "9000000000000000000"}).open()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	must(t, r.Put(stopped, numbered(0, 5), nil))
	r.Offer(numbered(5, 10))
	r.values["minimumRequiredSpace"] = "0"
	r.restart()
	r.expectToHold(sequence(0, 10)...)
}

func TestTheFolderCannotChangeWhileItRuns(t *testing.T) {
	r := newRig(t, nil).open()
	_, err := r.Reconfigure(componenttest.Build(t, Declaration, r.setup, settings.Values{"dataDirs": t.TempDir()}))
	if err == nil || !strings.Contains(err.Error(), r.dir) {
		t.Errorf("got %v", err)
	}
}

func TestAFolderServesOneChannelOfEachNameAtATime(t *testing.T) {
	shared := settings.Values{"dataDirs": t.TempDir()}
	first, twin, neighbour := newRig(t, shared).open(), newRig(t, shared), newRig(t, shared)
	neighbour.setup.Name = "../other"
	first.push(0, 5)
	if err := twin.tryOpen(); err == nil || !strings.Contains(err.Error(), "locked") {
		t.Errorf("a second agent got %v", err)
	}
	neighbour.open().expectToHold()
	if filepath.Dir(neighbour.dir) != filepath.Dir(first.dir) {
		t.Errorf("a name led to %s", neighbour.dir)
	}
	must(t, first.Close())
	twin.open().expectToHold(sequence(0, 5)...)
}

func TestEventsAreFoundInAnyOfDataDirs(t *testing.T) {
	a, b := t.TempDir(), t.TempDir()
	r := newRig(t, settings.Values{"dataDirs": a + ", " + b + ","}).open()
	r.push(0, 5)
	r.values["dataDirs"] = b + "," + a
	r.restart()
	r.expectToHold(sequence(0, 5)...)
}

func TestAnEarlierFolderIsRememberedWhileItHoldsEvents(t *testing.T) {
	r := newRig(t, nil).open()
	r.push(0, 5)
	moveTo := func(dataDirs string, remembered ...string) {
		t.Helper()
		r.values["dataDirs"] = dataDirs
		r.restart()
		if dirs, err := Folders(r.setup.StateDir); err != nil || !slices.Equal(dirs, append([]string{r.dir}, remembered...)) {
			t.Errorf("got %q, %v", dirs, err)
		}
	}
	own, elsewhere := r.dir, t.TempDir()
	moveTo(elsewhere, own)
	moveTo("")
	r.expectToHold(sequence(0, 5)...)
	moveTo(elsewhere)

	must(t, errors.Join(r.Close(), os.RemoveAll(elsewhere)))
	r.open().expectLog("is gone")
}

func TestAFolderThatIsReachedThroughALinkIsNotAnEarlierOne(t *testing.T) {
	data, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.Symlink(data, link); err != nil {
		t.Skip(err)
	}
	r := newRig(t, settings.Values{"dataDirs": data}).open()
	r.push(0, 5)
	r.values["dataDirs"] = link
	r.restart()
	if dirs, err := Folders(r.setup.StateDir); err != nil || !slices.Equal(dirs, []string{r.dir}) {
		t.Errorf("got %q, %v", dirs, err)
	}
}

func TestAMemoryChannelsBacklogIsDeliveredBeforeNewEvents(t *testing.T) {
	const saved = 150_000 // more than one chunk
	r := newRig(t, settings.Values{"capacity": "10"}).open()
	r.push(0, 5)
	must(t, r.Close())
	r.saveBacklog(5, saved)
	if held := r.open().Backlog().Events; held != saved {
		t.Errorf("Open resumed %d events, and the backlog is %d", saved, held)
	}
	r.expectToHold(sequence(0, saved)...)
	if exists(state.BacklogDir(r.setup.StateDir)) {
		t.Error("the backlog is still there")
	}
}

func TestAClosedChannelRefusesAndWakesThoseWhoWait(t *testing.T) {
	r := newRig(t, settings.Values{"capacity": "1"}).open()
	r.push(0, 1)
	lease, _ := r.take()
	waits := make(chan error)
	go func() { waits <- r.Put(t.Context(), numbered(1, 2), nil) }()
	go func() {
		_, err := r.Take(t.Context())
		waits <- err
	}()
	must(t, errors.Join(r.Close(), r.Close()))
	if put, take := <-waits, <-waits; !errors.Is(put, errNotOpen) || !errors.Is(take, errNotOpen) || r.Offer(numbered(2, 3)) {
		t.Errorf("got %v and %v", put, take)
	}
	lease.Commit()
	r.open().expectToHold(0)
}

func TestFilesArePrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there are no permission bits")
	}
	r := newRig(t, nil).open()
	r.push(0, 1)
	must(t, filepath.Walk(r.setup.StateDir, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestNothingIsAllocatedPerEvent(t *testing.T) {
	const events = 10_000
	r := newRig(t, nil)
	r.setup.Disk = quickDisk{}
	r.open()
	batch := numbered(0, events)
	for _, receipt := range []*component.Receipt{nil, component.NewReceipt(func() {})} {
		allocations := testing.AllocsPerRun(20, func() {
			must(t, r.Put(t.Context(), batch, receipt))
			lease, err := r.Take(t.Context())
			must(t, err)
			lease.Commit()
		})
		if allocations > events/100 {
			t.Errorf("%v allocations for %d events", allocations, events)
		}
	}
}
