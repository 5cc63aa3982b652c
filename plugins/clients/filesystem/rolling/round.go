package rolling

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"path"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/disk"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/core/spare"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/formats/serializer"
)

// filesPerNote is how many files share the syncs of the ledger. They are all open, and their
// data is in memory, at the same time.
const filesPerNote = 2 * rollsPerRound

// eventsPerStep keeps bytes in the processor's cache from their encoding until their checksum.
const eventsPerStep = 128

// file is one file from its first event until it is published.
type file struct {
	series
	encoder serializer.Encoder
	// out is nil until the file has been created.
	out          *filesystem.File
	inUse, final string
	// size is how many bytes hold events that were marked done.
	size int64

	count, bodyBytes    int64
	openedAt, writtenAt time.Time
	lastUse             uint64

	// Its part in the round: the indexes of its events, and how writing them went.
	enlisted, closing bool
	pending           []int
	workspace         *workspace
	written           int64
	err               error

	publication
}

// runRound writes and syncs the round's files, marks their events done, and publishes
// the files that are closed. Delivery is nil if there are no events.
func (s *Sink) runRound(ctx context.Context, delivery *component.Delivery) error {
	s.retireExcess()
	s.writeFiles(ctx, delivery)
	s.syncNewNames(ctx)
	var failure error
	for _, f := range s.round {
		failure = cmp.Or(failure, s.conclude(ctx, f, delivery))
	}
	clear(s.round)
	s.round, s.rolls, s.latest = s.round[:0], 0, nil
	if !affectsAll(ctx, failure) {
		s.publishDue(ctx)
	}
	return failure
}

// affectsAll tells a failure that other files would only repeat, slowly, from one of a single bucket.
func affectsAll(ctx context.Context, err error) bool {
	return err != nil && (ctx.Err() != nil || filesystem.IsOutage(err))
}

// writeFiles takes the round's files in groups, and each group through a step at a time, so
// that the ledger is ahead of every file at the cost of two syncs.
func (s *Sink) writeFiles(ctx context.Context, delivery *component.Delivery) {
	var outage error
	for group := range slices.Chunk(s.round, filesPerNote) {
		var fresh []*file
		for _, f := range group {
			if f.out == nil {
				f.err, fresh = outage, append(fresh, f)
			}
		}
		if outage == nil {
			outage = s.createFiles(ctx, fresh)
		}
		s.sideBySide(group, func(f *file) { f.encode(delivery) })
		noteErr := s.noteWrites(group)
		s.sideBySide(group, func(f *file) {
			if f.err = noteErr; f.err == nil {
				f.err = f.write(ctx)
			}
		})
	}
}

// sideBySide works on the files that have not failed. Most of a write goes to waiting for its sync.
func (s *Sink) sideBySide(files []*file, work func(*file)) {
	var workers errgroup.Group
	workers.SetLimit(s.Parallel)
	for _, f := range files {
		if f.err == nil {
			workers.Go(func() error {
				work(f)
				return nil
			})
		}
	}
	_ = workers.Wait()
}

// noteWrites saves nothing for files that are only being closed.
func (s *Sink) noteWrites(files []*file) error {
	writes := 0
	for _, f := range files {
		if f.err == nil && f.written > 0 {
			n := s.noteOf(f)
			n.From, n.To, n.Checksum = f.size, f.size+f.written, f.workspace.checksum
			s.ledger.set(n)
			writes++
		}
	}
	if writes == 0 {
		return nil
	}
	return s.ledger.save()
}

// workspace is what writing one file needs for a moment.
type workspace struct {
	events []event.Event
	// data lies somewhere in memory.
	data, memory []byte
	checksum     uint32
	home         *spare.List[workspace]
}

// bitsPerClass keeps workspaces apart whose sizes differ by a factor of 16. In a single list, a busy
// file would get each quiet file's workspace in turn, and leave them all as large as its own.
const bitsPerClass = 4

var workspaces [bits.UintSize/bitsPerClass + 1]spare.List[workspace]

func workspaceFor(size int) *workspace {
	home := &workspaces[bits.Len(uint(size))/bitsPerClass]
	w := home.Get()
	w.home = home
	return w
}

func (f *file) encode(delivery *component.Delivery) {
	size := 0
	for _, i := range f.pending {
		size += len(delivery.At(i))
	}
	step := max(1, len(f.pending))
	if _, isDivisible := f.encoder.(serializer.Divisible); isDivisible {
		step = eventsPerStep
	}
	w := workspaceFor(size)
	w.data, w.checksum = disk.Aligned(&w.memory, f.size, size), 0
	for indexes := range slices.Chunk(f.pending, step) {
		w.events = slices.Grow(w.events[:0], len(indexes))
		for _, i := range indexes {
			w.events = append(w.events, delivery.At(i))
		}
		before := len(w.data)
		w.data = f.encoder.Append(w.data, w.events)
		w.checksum = crc32.Update(w.checksum, castagnoli, w.data[before:])
		clear(w.events)
	}
	if cap(w.data) > cap(w.memory) { // The encoder needed more.
		w.memory = w.data
	}
	f.workspace, f.written = w, int64(len(w.data))
}

func (f *file) write(ctx context.Context) error {
	w := f.workspace
	f.workspace = nil
	write := f.out.Append
	if f.closing {
		write = f.out.Finish
	}
	if err := write(ctx, w.data); err != nil {
		return err // A late write may still be reading the workspace.
	}
	w.home.Put(w)
	return nil
}

// syncNewNames syncs each folder once, however many files it has gained.
func (s *Sink) syncNewNames(ctx context.Context) {
	outcomes := map[string]error{}
	for _, f := range s.round {
		if f.err != nil || f.size > 0 {
			continue
		}
		folder := path.Dir(f.inUse)
		if _, synced := outcomes[folder]; !synced {
			outcomes[folder] = s.Files.SyncFolder(ctx, folder)
		}
		f.err = outcomes[folder]
	}
}

// conclude settles a file's events after it was written, and returns what made any of them wait.
func (s *Sink) conclude(ctx context.Context, f *file, delivery *component.Delivery) error {
	pending := f.pending
	f.pending, f.enlisted = f.pending[:0], false
	if f.err == nil && !s.stuck[f.series] {
		for _, i := range pending {
			delivery.Done(i)
		}
		f.size += f.written
		f.writtenAt = time.Now()
		if f.closing {
			s.queue(f, f.size == 0)
		}
		return nil
	}

	if s.open[f.series] == f {
		delete(s.open, f.series)
	}
	if f.out != nil {
		s.queue(f, true)
	}
	if errors.Is(f.err, filesystem.ErrBadName) && s.HeadersInPath && s.Files.MakeFolders(ctx, s.Folder) == nil {
		reason := fmt.Sprintf("its headers give an %.600s", f.err)
		for _, i := range pending {
			delivery.Refuse(i, reason)
		}
		return nil
	}
	s.stuck[f.series] = true
	if f.err == nil || f.inUse == "" {
		return f.err
	}
	return &fileError{f.err, f.inUse}
}

// fileError leaves the file's own name out. Each retry takes a new one, and would be
// logged as new trouble.
type fileError struct {
	cause error
	name  string
}

func (e *fileError) Error() string {
	return strings.ReplaceAll(e.cause.Error(), e.name, "a file in "+path.Dir(e.name))
}

func (e *fileError) Unwrap() error { return e.cause }
