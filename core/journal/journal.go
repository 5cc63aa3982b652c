// Package journal is the one durable log: a folder of checksummed segments that
// grows at one end and is discarded from the other.
//
// An entry is opaque bytes that stand for a run of items, such as events. The
// journal numbers the items from 1, so a number names an item for as long as it is
// stored, and a gap shows what damage has cost. docs/storage.md has the format.
//
// The caller makes sure that only one process has a folder open. Read needs no lock.
package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/disk"
)

// DefaultSegmentSize is the step in which space is given back, and about as much as
// Open has to read.
const DefaultSegmentSize = 16 << 20

// ErrClosed is the answer of a journal that has been closed.
var ErrClosed = errors.New("the journal is closed")

// Entry is the unit that is written, checked and read whole.
type Entry struct {
	// First is the number of the first item. Append ignores it.
	First uint64
	// Count is the number of items, at least 1.
	Count int
	Data  []byte
}

// Journal is an open journal. Many goroutines may use it at once.
type Journal struct {
	dir         string
	format      Format
	disk        disk.Disk
	segmentSize atomic.Int64
	requests    sync.Pool

	// turn is held by whoever changes files. It is a channel so that an appender can
	// wait for its turn and for someone else to do its work at the same time.
	turn    chan struct{}
	active  disk.File // the last segment, if this Journal has created it
	unclean bool      // a failed append may have left bytes in active
	closed  bool

	mu       sync.Mutex
	segments []segment // oldest first, with their synced sizes; changed under turn and mu
	next     uint64    // changed under turn and mu
	// queue gathers requests while spare, the last group, is written.
	queue, spare []*request
}

// Open opens the journal in dir and cuts off a torn tail. It creates nothing before
// the first Append, which always starts a new segment.
func Open(d disk.Disk, dir string, format Format, log hclog.Logger) (*Journal, error) {
	segments, err := listSegments(dir)
	if err != nil {
		return nil, err
	}
	j := &Journal{
		dir:      dir,
		format:   format,
		disk:     d,
		turn:     make(chan struct{}, 1),
		next:     1,
		segments: segments,
	}
	j.requests.New = func() any { return &request{done: make(chan error, 1)} }
	j.SetSegmentSize(DefaultSegmentSize)
	if err := j.recover(log); err != nil {
		return nil, err
	}
	return j, nil
}

// SetSegmentSize sets the size at which the next append starts a new segment.
func (j *Journal) SetSegmentSize(size int64) { j.segmentSize.Store(size) }

// SkipTo keeps the numbers below first from being given out, for a caller who has
// seen them in use before the journal lost its end. It comes before any Append.
func (j *Journal) SkipTo(first uint64) {
	j.turn <- struct{}{}
	defer j.endTurn()
	j.setNext(max(j.next, first))
}

func (j *Journal) setNext(next uint64) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.next = next
}

// Size is the number of bytes in all segments.
func (j *Journal) Size() int64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	var total int64
	for _, s := range j.segments {
		total += s.size
	}
	return total
}

// Written is End for one who must not wait for the disk. It leaves out an append that is under way.
func (j *Journal) Written() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.next
}

// Start is the number at which the oldest segment begins, or End if there is none.
func (j *Journal) Start() uint64 {
	j.mu.Lock()
	defer j.mu.Unlock()
	if len(j.segments) == 0 {
		return j.next
	}
	return j.segments[0].first
}

// End is the number that the next item will get.
func (j *Journal) End() uint64 {
	j.turn <- struct{}{}
	defer j.endTurn()
	return j.next
}

// Discard gives back the space of each segment whose items all have numbers below
// before. Later items go on from the same number, also after a restart.
func (j *Journal) Discard(before uint64) error {
	j.turn <- struct{}{}
	defer j.endTurn()
	if j.closed {
		return ErrClosed
	}
	if len(j.segments) == 0 {
		return nil
	}
	if before < j.next || j.last().size == 0 {
		return j.removeSegments(min(before, j.last().first))
	}
	// The name of an empty segment keeps the count. A disk too full even for that
	// needs the space all the more, and has room for the name afterwards.
	startErr := j.startSegment()
	if err := j.removeSegments(j.next); err != nil || startErr == nil {
		return err
	}
	return j.startSegment()
}

// Delete removes all entries and the folder. Numbers begin at 1 again.
func (j *Journal) Delete() error {
	j.turn <- struct{}{}
	defer j.endTurn()
	if j.closed {
		return ErrClosed
	}
	if err := j.removeSegments(math.MaxUint64); err != nil {
		return err
	}
	j.setNext(1)
	return removeFolder(j.disk, j.dir)
}

// Seal ends the last segment with an empty one, whose name keeps the count. Without it, a
// later loss of the last entries looks like an append that was never finished. It is only
// an aid to reports, so a disk that refuses it is no error.
func (j *Journal) Seal() {
	j.turn <- struct{}{}
	defer j.endTurn()
	if !j.closed && len(j.segments) > 0 && j.last().size > 0 {
		_ = j.startSegment()
	}
}

// Close waits for the appends that are being written. Closing twice is harmless.
func (j *Journal) Close() error {
	j.turn <- struct{}{}
	defer j.endTurn()
	j.closed = true
	err := j.rollBack()
	j.closeActive()
	return err
}

func (j *Journal) endTurn() { <-j.turn }

func (j *Journal) last() *segment { return &j.segments[len(j.segments)-1] }

// closeActive has no error to report: all that counts in the file has been synced.
func (j *Journal) closeActive() {
	if j.active != nil {
		_ = j.active.Close()
		j.active, j.unclean = nil, false
	}
}

// removeSegments goes from the oldest on, so that stopping half way leaves no gap.
func (j *Journal) removeSegments(before uint64) error {
	removed := false
	for len(j.segments) > 0 {
		if len(j.segments) == 1 {
			if j.next > before || j.last().first == before {
				break
			}
			j.closeActive()
		} else if j.segments[1].first > before {
			break
		}
		err := j.disk.Remove(j.segments[0].path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("giving back space: %w", err)
		}
		removed = removed || err == nil
		j.mu.Lock()
		j.segments = slices.Delete(j.segments, 0, 1)
		j.mu.Unlock()
	}
	if !removed {
		return nil
	}
	return j.disk.SyncFolder(j.dir)
}
