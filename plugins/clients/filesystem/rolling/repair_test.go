package rolling

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"

	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/disk/disktest"
)

func TestEveryFaultAtEveryPointLeavesWholeEvents(t *testing.T) {
	for _, inUseSuffix := range []string{".tmp", ""} {
		for _, fault := range disktest.Faults {
			disktest.Sweep(t, fault, func(t *testing.T, d *disktest.Disk) {
				synctest.Test(t, func(t *testing.T) { sufferAndAudit(t, d, fault, inUseSuffix) })
			})
		}
	}
}

// sufferAndAudit has a first run that is killed, so that faults also strike repairs.
func sufferAndAudit(t *testing.T, d *disktest.Disk, fault disktest.Fault, inUseSuffix string) {
	s := newSite(t, d)
	s.inUseSuffix = inUseSuffix
	var offered, committed []string
	for _, batches := range [][]int{{1, 3}, {1}} {
		sink := s.start()
		_ = sink.Tend(t.Context()) // Here and below, the audit judges what a fault has left.
		synctest.Wait()
		for _, size := range batches {
			for range size {
				offered = append(offered, fmt.Sprint("<", len(offered), strings.Repeat(" and more", 200), ">"))
			}
			done, _ := deliver(sink, offered[len(offered)-size:]...)
			committed = append(committed, done...)
		}
		if fault == disktest.FullDisk {
			d.Mend() // Files are noted once there is room again.
			_ = sink.Tend(t.Context())
		}
		synctest.Wait()
	}
	d.Restart()
	must(t, s.start().Close(t.Context()))

	var found []string
	for name, content := range s.files() {
		if found = append(found, strings.Split(strings.TrimSuffix(content, "\n"), "\n")...); !strings.HasSuffix(content, "\n") || filepath.Ext(name) != "" {
			t.Errorf("%s is left, with %d bytes", name, len(content))
		}
	}
	for _, line := range found {
		if !slices.Contains(offered, line) {
			t.Errorf("%.20q is no event", line)
		}
	}
	for _, body := range committed {
		if !slices.Contains(found, body) {
			t.Errorf("%.20q is lost", body)
		}
	}
}

func TestALeftoverKeepsAllButAnUnfinishedWrite(t *testing.T) {
	for name, c := range map[string]struct{ left, want string }{
		"whole":                       {"a\nb\nb\n", "a\nb\nb\n"},
		"torn at a newline in a body": {"a\nb\n", "a\n"},
		"with a hole":                 {"a\n\x00\x00b\n", "a\n"},
		"not begun":                   {"a\n", "a\n"},
		"longer than its stale note":  {"a\nb\nb\nc\n", "a\nb\nb\nc\n"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := newSite(t, disk.Real{})
				killed := s.start()
				s.deliver(killed, "a")
				s.deliver(killed, "b\nb")
				s.write("1.tmp", c.left)
				s.idle(s.start())
				s.expect("1=" + c.want)
			})
		})
	}
}

// They are encoded in steps and written past the page cache, and the repair checks the last.
func TestLargeWritesSurviveARepairWhole(t *testing.T) {
	s := newSite(t, disk.Real{})
	killed := s.start()
	killed.Policy.Count = 0
	var all []string
	for _, count := range []int{1, 20*eventsPerStep + 1, 21 * eventsPerStep} {
		for range count {
			all = append(all, fmt.Sprint(len(all), strings.Repeat(" and more", 20)))
		}
		s.deliver(killed, all[len(all)-count:]...)
	}
	must(t, s.start().Close(t.Context()))
	s.expect("1=" + strings.Join(all, "\n") + "\n")
}

func TestARepairNeedsNeitherTheOldPathNorTheOldName(t *testing.T) {
	s := newSite(t, disk.Real{})
	s.deliver(s.start(), "ours")
	s.write("1", "theirs")
	moved := *s
	moved.out = t.TempDir()
	must(t, moved.start().Close(t.Context()))
	s.expect("1=theirs", "1-1=ours\n")
	if left, _ := filepath.Glob(s.setup.StateDir + "/*"); len(left) > 0 {
		t.Errorf("%q is left", left)
	}
}

// picky is a disk that refuses to open or rename some files.
type picky struct {
	disk.Real
	refuse func(name string) error
}

func (d *picky) OpenFile(name string, flag int, perm fs.FileMode) (disk.File, error) {
	if err := d.refuse(name); err != nil {
		return nil, err
	}
	return d.Real.OpenFile(name, flag, perm)
}

func (d *picky) Rename(from, to string) error {
	if err := d.refuse(to); err != nil {
		return err
	}
	return d.Real.Rename(from, to)
}

func (d *picky) fail(part string, err error) {
	d.refuse = func(name string) error {
		if strings.HasSuffix(name, part) {
			return err
		}
		return nil
	}
}

func TestAWishedForNameIsNotAClaimOnAnothersFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := new(picky)
		s := newSite(t, d)
		// The state folder as a kill leaves it between noting three names and creating the first.
		killed := t.TempDir()
		d.refuse = func(name string) error {
			if filepath.Base(name) != "1.tmp" {
				return nil
			}
			must(t, os.CopyFS(killed, os.DirFS(s.setup.StateDir)))
			return syscall.EIO
		}
		if _, err := deliver(s.start(), strings.Fields("a b c d e f g")...); err == nil {
			t.Fatal("the first file was created")
		}
		d.fail("", nil)
		s.setup.StateDir = killed
		s.write("1.tmp", "theirs, torn")
		s.write("2.tmp", "")
		s.write("3.tmp", "")
		s.write("4.tmp", "")

		sink := s.start()
		must(t, sink.Tend(t.Context()))
		synctest.Wait()
		s.write("2.tmp", "theirs, just made")
		s.idle(sink)
		s.expect("1.tmp=theirs, torn", "2.tmp=theirs, just made", "4.tmp=")
	})
}

func TestWhatAStopCouldNotRenameIsRetriedBesideDeliveries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := new(picky)
		d.fail("/1", syscall.EIO)
		s := newSite(t, d)
		stopped := s.start()
		s.deliver(stopped, "a")
		if err := stopped.Close(t.Context()); err == nil {
			t.Fatal("the file was renamed")
		}
		sink := s.start()
		s.deliver(sink, "b")
		s.idle(sink)
		if problems := s.setup.Health.Problems(); problems["repairing files that were left open"] == "" {
			t.Errorf("the problems are %q", problems)
		}
		s.expect("1.tmp=a\n", "2.tmp=b\n")
		d.fail("", nil)
		s.idle(sink)
		s.expect("1=a\n", "2.tmp=b\n")
	})
}

func TestAFullStateDiskDoesNotStopDelivery(t *testing.T) {
	d := new(picky)
	d.fail(".seg", syscall.ENOSPC)
	s := newSite(t, d)
	killed := s.start()
	s.deliver(killed, "a")
	if len(s.setup.Health.Problems()) != 1 {
		t.Errorf("the problems are %q", s.setup.Health.Problems())
	}
	d.fail("", nil)
	must(t, killed.Tend(t.Context()))
	must(t, s.start().Close(t.Context()))
	s.expect("1=a\n")
}

func TestTheLedgerStaysSmallAndComplete(t *testing.T) {
	s := newSite(t, disktest.New(t, disktest.Plan{}))
	l, err := openLedger(s.setup)
	must(t, err)
	lasting := note{place: place{InUse: "/lasting.tmp"}, Final: "/lasting", To: 5}
	l.set(lasting)
	for i := range 50 {
		brief := note{place: place{InUse: fmt.Sprint(i)}, Final: strings.Repeat("x", 1<<20)}
		l.set(brief)
		must(t, l.save())
		l.forget(brief.place)
	}
	if size := l.journal.Size(); size > 2*compactionStep+4<<20 {
		t.Errorf("the journal has %d bytes", size)
	}
	must(t, l.close())
	l, err = openLedger(s.setup)
	must(t, err)
	if !maps.Equal(l.notes, map[place]note{lasting.place: lasting}) {
		t.Errorf("%d notes, and the lasting one is %v", len(l.notes), l.notes[lasting.place])
	}
}

func TestVersion1OfTheLedgerIsRead(t *testing.T) {
	s := newSite(t, disk.Real{})
	must(t, os.CopyFS(s.setup.StateDir, os.DirFS("testdata/v1")))
	l, err := openLedger(s.setup)
	must(t, err)
	written := note{place: place{"hdfs://nn:8020", "/logs/FlumeData.1.tmp"}, Final: "/logs/FlumeData.1", From: 10, To: 25, Checksum: 0xdeadbeef}
	wished := note{place: place{InUse: "/var/events/2-1"}, Final: "/var/events/2-1"}
	if !maps.Equal(l.notes, map[place]note{written.place: written, wished.place: wished}) {
		t.Errorf("the notes are %v", l.notes)
	}
}
