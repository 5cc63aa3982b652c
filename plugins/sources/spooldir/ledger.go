package spooldir

import (
	"cmp"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/disk/checkpoint"
	"github.com/millrace/millrace/core/writers"
)

// trackedFile is a file of which something has been read. The exported fields are saved.
type trackedFile struct {
	// Name is what the file was listed as. It is bytes, which JSON leaves unharmed.
	Name []byte `json:"name"`
	// position is how far the file is safe.
	position
	// Retired is the name that a delivered file has been, or is about to be, given.
	Retired []byte `json:"retired,omitempty"`
	// WatchUntil is set while a retired file is watched for growth.
	WatchUntil time.Time `json:"watchUntil,omitzero"`

	// busy lasts from the reader's claim until all that it read is safe and the file is retired.
	busy bool
	// claimed is the file's stamp at the last claim, by which it is found after a rename.
	claimed stamp
	checkAt time.Time
}

// step moves a file's position. The last one ends the reader's claim.
type step struct {
	file     *trackedFile
	position position
	last     bool
}

// promise is the steps that may be taken once a batch is safe.
type promise struct {
	steps []step
	safe  atomic.Bool
}

// ledger knows how far each file is safe. A file leaves it once it is retired for good.
type ledger struct {
	config       *config
	setup        *component.Setup
	probeWriters func(*os.File) writers.State
	reading      string
	store        checkpoint.File
	// hasHistory says that an earlier run has saved positions.
	hasHistory bool

	mu sync.Mutex
	// waiting and retired hold files by their present names.
	waiting, retired map[string]*trackedFile
	// marked caches the stamps of the files that a marker shows as delivered.
	marked   map[string]stamp
	promises []*promise
	dirty    bool
	// unsynced holds the folders in which names have changed since the last save.
	unsynced map[string]bool
	// promised wakes a bookkeeper that rests.
	promised chan struct{}
}

func newLedger(s *source) *ledger {
	return &ledger{
		config: s.config, setup: s.setup, probeWriters: s.probeWriters,
		reading: s.deserializer.unit() + " in " + s.config.Folder,
		waiting: map[string]*trackedFile{}, retired: map[string]*trackedFile{}, marked: map[string]stamp{},
		unsynced: map[string]bool{}, promised: make(chan struct{}, 1),
		store: checkpoint.File{Disk: s.setup.Disk, Path: filepath.Join(s.setup.StateDir, "positions.json"), Version: stateVersion},
	}
}

// reconcile follows the files that were renamed, forgets those that are gone, and returns
// the listed files that may have something to read.
func (l *ledger) reconcile(listed listing) []candidate {
	l.mu.Lock()
	defer l.mu.Unlock()
	present := make(map[string]stamp, len(listed.files))
	for _, file := range listed.files {
		present[file.name] = file.stamp
	}
	displaced := map[stamp]*trackedFile{}
	for name, tracked := range l.waiting {
		if now, ok := present[name]; !ok || now.ID != tracked.claimed.ID {
			displaced[tracked.claimed] = tracked
		}
	}
	var files []candidate
	for _, file := range listed.files {
		if moved := displaced[file.stamp]; moved != nil && l.waiting[file.name] == nil {
			delete(displaced, file.stamp)
			delete(l.waiting, string(moved.Name))
			moved.Name, l.waiting[file.name], l.dirty = []byte(file.name), moved, true
		}
		if tracked := l.waiting[file.name]; tracked == nil && !l.isMarked(file) || tracked != nil && !tracked.busy {
			files = append(files, file)
		}
	}
	if listed.partial {
		return files
	}
	for name, tracked := range l.waiting {
		if _, ok := present[name]; !ok && !tracked.busy && listed.problems[name] == nil {
			delete(l.waiting, name)
			l.dirty = true
		}
	}
	for name := range l.marked {
		if _, ok := present[name]; !ok {
			delete(l.marked, name)
		}
	}
	return files
}

// claim gives the reader a file and its safe position.
func (l *ledger) claim(name string, now stamp) (*trackedFile, position) {
	l.mu.Lock()
	defer l.mu.Unlock()
	tracked := cmp.Or(l.waiting[name], l.retired[name])
	if tracked == nil {
		tracked = &trackedFile{Name: []byte(name), position: position{stamp: now}}
		if marker, ok := l.readMarker(name); ok {
			tracked.position = marker
		}
		l.waiting[name] = tracked
	}
	tracked.busy, tracked.claimed = true, now
	return tracked, tracked.position
}

func (l *ledger) originalName(tracked *trackedFile) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return string(tracked.Name)
}

// expect notes the steps that a batch leads to, and returns the batch's safe function.
func (l *ledger) expect(steps []step) (safe func()) {
	p := &promise{steps: steps}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.promises = append(l.promises, p)
	select {
	case l.promised <- struct{}{}:
	default:
	}
	return func() { p.safe.Store(true) }
}

func (l *ledger) isSettled() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.promises) == 0 && !l.dirty
}

// advance takes the steps of all safe batches that no unsafe one precedes, and returns
// the files that are now delivered to their end. Those stay busy.
func (l *ledger) advance() (delivered []*trackedFile) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for len(l.promises) > 0 && l.promises[0].safe.Load() {
		for _, s := range l.promises[0].steps {
			s.file.position, l.dirty = s.position, true
			if s.position.Done {
				delivered = append(delivered, s.file)
			} else if s.last {
				s.file.busy = false
			}
		}
		l.promises[0], l.promises = nil, l.promises[1:]
	}
	return delivered
}
