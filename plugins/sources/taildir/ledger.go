package taildir

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/millrace/millrace/core/disk/checkpoint"
)

const (
	stateVersion = 1
	// savingShare keeps saving to a small part of the time, however many files there are.
	savingShare = 4
	// minSaveInterval keeps writePosInterval = 0 from spinning.
	minSaveInterval = 10 * time.Millisecond
)

// state is what is saved.
type state struct {
	// Groups are those that have been followed before.
	Groups []text   `json:"groups"`
	Trails []record `json:"files"`
}

// record is where a trail is, and how far it is safe.
type record struct {
	place
	mark
}

// text is a path, saved with Go's escapes since JSON would replace bytes that are not UTF-8.
type text string

func (t text) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(t))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (t *text) UnmarshalText(escaped []byte) error {
	plain, err := strconv.Unquote(`"` + string(escaped) + `"`)
	*t = text(plain)
	return err
}

// step moves a record to a mark.
type step struct {
	record *record
	to     mark
}

// promise is what may be done once a batch, and every batch before it, is safe.
type promise struct {
	steps     []step
	forgotten *record
	safe      atomic.Bool
}

// ledger knows how far each trail is safe.
type ledger struct {
	*source
	file checkpoint.File

	mu       sync.Mutex
	records  map[*record]bool
	promises []*promise
	dirty    bool
	// news tells the saver that there may be something to save.
	news chan struct{}
}

func newLedger(s *source) *ledger {
	file := checkpoint.File{Disk: s.setup.Disk, Path: filepath.Join(s.setup.StateDir, "taildir.json"), Version: stateVersion}
	return &ledger{source: s, file: file, records: map[*record]bool{}, dirty: true, news: make(chan struct{}, 1)}
}

func (l *ledger) announce() {
	select {
	case l.news <- struct{}{}:
	default:
	}
}

func (l *ledger) load() (saved state, err error) {
	_, err = l.file.Load(&saved)
	return saved, err
}

// update takes over all that a look has found at once, so that no part is saved without the rest.
func (l *ledger) update(trails []*trail) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, t := range trails {
		if t.record.place != t.place {
			t.record.place, l.records[t.record], l.dirty = t.place, true, true
			l.announce()
		}
	}
}

// expect notes the steps that a batch leads to, and returns the batch's safe function.
func (l *ledger) expect(steps []step) (safe func()) { return l.promise(&promise{steps: steps}) }

// forget drops a record once nothing of its trail is under way.
func (l *ledger) forget(r *record) { l.promise(&promise{forgotten: r})() }

func (l *ledger) promise(p *promise) (safe func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.promises = append(l.promises, p)
	return func() {
		p.safe.Store(true)
		l.announce()
	}
}

// overtake takes a step now, in place of those that its record waits for.
func (l *ledger) overtake(last step) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, p := range l.promises {
		p.steps = slices.DeleteFunc(p.steps, func(s step) bool { return s.record == last.record })
	}
	last.record.mark, l.dirty = last.to, true
	l.announce()
}

func (l *ledger) safeMark(t *trail) mark {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.keepDuePromises()
	return t.record.mark
}

// isSafe reports whether all that was read of a trail is safe.
func (l *ledger) isSafe(t *trail) bool { return l.safeMark(t).Offset == t.read.Offset }

// awaits reports whether a batch that is not safe has events of one of the chosen records.
func (l *ledger) awaits(chosen func(*record) bool) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.ContainsFunc(l.promises, func(p *promise) bool {
		return !p.safe.Load() && slices.ContainsFunc(p.steps, func(s step) bool { return chosen(s.record) })
	})
}

func (l *ledger) keepDuePromises() {
	for len(l.promises) > 0 && l.promises[0].safe.Load() {
		for _, s := range l.promises[0].steps {
			s.record.mark = s.to
		}
		delete(l.records, l.promises[0].forgotten)
		l.promises[0], l.promises, l.dirty = nil, l.promises[1:], true
	}
}

// advance returns the records if any has changed.
func (l *ledger) advance() (records []record, changed bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.keepDuePromises(); !l.dirty {
		return nil, false
	}
	l.dirty = false
	records = make([]record, 0, len(l.records))
	for r := range l.records {
		records = append(records, *r)
	}
	return records, true
}

// saver writes the positions, and remembers what it still has to write.
type saver struct {
	*ledger
	latest              []record
	unsaved, unmirrored bool
	mirroredAt          time.Time
}

// startSaving returns a function that saves for the last time, and reports the outcome.
func (l *ledger) startSaving() (stop func() error) {
	s := &saver{ledger: l}
	if l.config.SkipToEnd { // Where it began must be known before anything is sent.
		l.setup.Health.Report("saving positions", s.save(false))
	}
	l.announce()
	interval := max(l.config.SaveInterval, minSaveInterval)
	stopping, stopped := make(chan struct{}), make(chan error)
	go func() {
		for pause := time.Duration(0); s.awaitTurn(pause, stopping); {
			began := time.Now()
			l.setup.Health.Report("saving positions", s.save(false))
			pause = max(interval, min(savingShare*time.Since(began), mirrorInterval))
		}
		stopped <- s.save(true)
	}()
	return sync.OnceValue(func() error {
		close(stopping)
		return <-stopped
	})
}

// awaitTurn lets the pause pass, and then sleeps for as long as there is nothing to write. It
// is false at the stop.
func (s *saver) awaitTurn(pause time.Duration, stopping <-chan struct{}) bool {
	select {
	case <-stopping:
		return false
	case <-time.After(pause):
	}
	if s.unsaved || s.unmirrored {
		return true
	}
	select {
	case <-stopping:
		return false
	case <-s.news:
		return true
	}
}

func (s *saver) save(isLast bool) error {
	if records, changed := s.advance(); changed {
		slices.SortFunc(records, func(a, b record) int { return cmp.Compare(a.Path, b.Path) })
		s.latest, s.unsaved, s.unmirrored = records, true, s.config.PositionFile != ""
	}
	if s.unsaved {
		saved := state{Trails: s.latest}
		for _, g := range s.groups {
			saved.Groups = append(saved.Groups, g.key())
		}
		if err := s.file.Save(saved); err != nil {
			return fmt.Errorf("writing %s: %w", s.file.Path, err)
		}
		s.unsaved = false
	}
	if s.unmirrored && (isLast || time.Since(s.mirroredAt) >= mirrorInterval) {
		err := s.mirror(s.latest)
		s.setup.Health.Report("updating positionFile", err)
		s.unmirrored, s.mirroredAt = err != nil, time.Now()
	}
	return nil
}
