// Package deadletter keeps the events that a transform failed on or a destination
// refused for good, each with its place and reason. The store is a journal of
// compressed entries. It is bounded, and when full it holds its callers back rather
// than lose a letter. docs/storage.md has the format.
package deadletter

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/hashicorp/go-hclog"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/journal"
)

const defaultMaxBytes = 4 << 30

// The activities under which the store shows in health.
const (
	roomActivity    = "keeping room for dead letters"
	writingActivity = "writing dead letters"
)

// Letter is an event that could not go on.
type Letter struct {
	// Time is when it failed. It is kept to the millisecond.
	Time time.Time
	// Place is the path of a component, such as a1.sinks.k1.
	Place, Reason string
	// Event is what reached that place.
	Event event.Event
}

// Stored is a letter that has been kept. The receiver may hold on to it.
type Stored struct {
	Letter
	// ID counts from 1. It stays the same across restarts, and a purge does not free it.
	ID uint64
	// Queued says that a replay waits for it.
	Queued bool
}

// Options adjust a store. The zero value is usable.
type Options struct {
	// MaxBytes is the size on disk at which the store is full; 0 means 4 GiB.
	MaxBytes int64
	Disk     disk.Disk
	Log      hclog.Logger
	Health   *component.Health
	// WayOut tells the operator what to do when the store fills up.
	WayOut string
	// Hide, if set, takes secrets out of a reason before it is stored.
	Hide func(reason string) string
}

// Store is one agent's dead letters. Many goroutines may use it at once.
type Store struct {
	journal          *journal.Journal
	maxBytes         int64
	health           *component.Health
	hide             func(reason string) string
	errHalf, errFull error
	closed           atomic.Bool
	// roomMu keeps a stale size from being reported after a fresh one.
	roomMu sync.Mutex

	marksJournal *journal.Journal
	markMu       sync.Mutex
	marks        atomic.Pointer[marks]
}

// Open opens the store in dir, which only the first letter creates.
func Open(dir string, options Options) (*Store, error) {
	log := cmp.Or(options.Log, hclog.NewNullLogger())
	d := cmp.Or[disk.Disk](options.Disk, disk.Real{})
	entries, err := journal.Open(d, dir, format, log)
	if err != nil {
		return nil, fmt.Errorf("opening the dead letters: %w", err)
	}
	s := &Store{
		journal:  entries,
		maxBytes: cmp.Or(options.MaxBytes, defaultMaxBytes),
		health:   cmp.Or(options.Health, component.NewHealth(log)),
		hide:     options.Hide,
	}
	if err := s.openMarks(d, dir, log); err != nil {
		return nil, errors.Join(fmt.Errorf("opening the dead letters: %w", err), entries.Close())
	}
	// The texts hold no running figure, because health logs each change of text.
	limit, advice := formatSize(s.maxBytes), ""
	if options.WayOut != "" {
		advice = "; " + options.WayOut
	}
	s.errHalf = fmt.Errorf("%s is at least half full, and at %s it will hold the flow back%s", dir, limit, advice)
	s.errFull = fmt.Errorf("%s is full at %s and holds the flow back%s", dir, limit, advice)
	s.checkRoom()
	return s, nil
}

func (s *Store) openMarks(d disk.Disk, dir string, log hclog.Logger) (err error) {
	if s.marksJournal, err = journal.Open(d, marksDir(dir), marksFormat, log); err != nil {
		return err
	}
	read, err := readMarks(s.marksJournal.All())
	if err != nil {
		return err
	}
	s.marks.Store(read)
	return s.mark(func(m *marks) *marks { return m.below(s.End()) })
}

// Keep stores copies of the letters, and returns nil once they are synced. A store
// that is not full takes them all. While it is full or the disk fails, Keep waits and
// health shows why. It fails only if ctx ends first, or the store is closed. It makes
// one attempt even after ctx has ended, so that stopping loses no letter.
func (s *Store) Keep(ctx context.Context, letters []Letter) error {
	if len(letters) == 0 {
		return nil
	}
	if s.hide != nil {
		letters = slices.Clone(letters)
		for i := range letters {
			letters[i].Reason = s.hide(letters[i].Reason)
		}
	}
	e := encoders.Get().(*encoder)
	defer e.release()
	entries := e.encode(letters)
	pauses := backoff.ExponentialBackOff{InitialInterval: 10 * time.Millisecond, Multiplier: 2, MaxInterval: time.Second}
	for {
		err := s.write(entries)
		if err == nil || errors.Is(err, journal.ErrClosed) {
			return err
		}
		select {
		case <-time.After(pauses.NextBackOff()):
		case <-ctx.Done():
			return fmt.Errorf("%w while dead letters were waiting: %w", ctx.Err(), err)
		}
	}
}

func (s *Store) write(entries []journal.Entry) error {
	if s.closed.Load() {
		return journal.ErrClosed
	}
	if s.checkRoom() {
		return s.errFull
	}
	err := s.journal.Append(entries...)
	s.health.Report(writingActivity, err)
	s.checkRoom()
	return err
}

// Size is how many bytes it has on disk, and may have.
func (s *Store) Size() (bytes, limit int64) { return s.journal.Size(), s.maxBytes }

// checkRoom brings health up to date.
func (s *Store) checkRoom() (full bool) {
	s.roomMu.Lock()
	defer s.roomMu.Unlock()
	size := s.journal.Size()
	var problem error
	if full = size >= s.maxBytes && (len(s.Replays()) == 0 || size/2 >= s.maxBytes); full {
		problem = s.errFull
	} else if size >= s.maxBytes-size {
		problem = s.errHalf
	}
	s.health.Report(roomActivity, problem)
	return full
}

// All yields the letters, oldest first. An error stands in for letters that cannot be
// read, and all that can be read follows it. Damaged bytes are set aside.
func (s *Store) All() iter.Seq2[Stored, error] {
	return remaining(decode(s.journal.All()), s.marks.Load)
}

// Read is All for a store that is not open, or is open in a running agent. It changes
// nothing. A folder that does not exist holds no letters.
func Read(dir string) iter.Seq2[Stored, error] {
	read, err := readMarks(journal.Read(marksDir(dir), marksFormat))
	if err != nil {
		return func(yield func(Stored, error) bool) { yield(Stored{}, err) }
	}
	return remaining(decode(journal.Read(dir, format)), func() *marks { return read })
}

// Close ends the use of the store. Closing twice is harmless.
func (s *Store) Close() error {
	s.closed.Store(true)
	return errors.Join(s.journal.Close(), s.marksJournal.Close())
}

func formatSize(bytes int64) string {
	switch {
	case bytes%(1<<30) == 0:
		return fmt.Sprintf("%d GiB", bytes>>30)
	case bytes%(1<<20) == 0:
		return fmt.Sprintf("%d MiB", bytes>>20)
	}
	return fmt.Sprintf("%d bytes", bytes)
}
