// Package rolling is the working part of the sinks that write files. It sorts events into
// buckets, keeps a file open for each, and rolls it by count, size, age or idleness.
//
// A file holds exactly the events that were marked done. When a write fails, the file is
// cut back to its last sync and published, and its other events are offered again. A ledger
// in the state folder is kept ahead of every file, so that the next start can do the same
// for the files of an agent that was killed.
package rolling

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/filesystem"
	"github.com/millrace/millrace/plugins/formats/serializer"
)

// rollsPerRound is how many files fill up before they are written and published, so that
// a large batch with small files shows progress, and keeps it when it is interrupted.
const rollsPerRound = 128

// Namer says where events go.
type Namer interface {
	// Bucket names the series of files that an event belongs to, in bytes that are valid
	// until the next call. An error refuses the event.
	Bucket(e event.Event) ([]byte, error)

	// Next returns a bucket's next file name, and the name while it is open, which may be
	// the same. Taken is how many names in a row were found to be taken.
	Next(bucket string, taken int) (inUse, final string)
}

// Policy says when a file is closed. Zero turns a rule off.
type Policy struct {
	Count int64
	// Size counts the bytes of bodies.
	Size      int64
	Age, Idle time.Duration
	// MaxOpen closes the files that were used longest ago. It cannot be off.
	MaxOpen int
}

// Options put a sink together.
type Options struct {
	Files *filesystem.FileSystem
	// Access reaches the files that earlier settings have left elsewhere.
	Access     filesystem.Access
	Serializer serializer.Serializer
	// BodiesAlone says that Serializer leaves the headers out.
	BodiesAlone bool
	Namer       Namer
	Policy      Policy

	// Folder holds every file.
	Folder string
	// HeadersInPath says that an impossible path below Folder is the fault of its events.
	HeadersInPath bool
	// Parallel is how many files are written at once.
	Parallel int
	// PublishTries bounds the attempts to close and rename a file, unless it is zero.
	PublishTries int
	// MaxRetryPause bounds the growing pause between those attempts.
	MaxRetryPause time.Duration
	// Published, if set, is called after files have got their final names. It must not block.
	Published func()
}

// Sink implements component.Sink and component.Tender.
type Sink struct {
	Options
	setup *component.Setup
	// ledger and repairs are nil until the sink has begun.
	ledger  *ledger
	repairs *repairs

	open map[series]*file
	// round holds the files that have something to write or are to be closed, each
	// bucket's in order.
	round []*file
	// latest is the file of the round's last event, and most likely of its next.
	latest *file
	// rolls counts the round's files that have filled up.
	rolls int
	// uses counts events, to tell which file was used longest ago.
	uses uint64
	// stuck holds the series that have failed during this delivery. Their later events wait,
	// to stay in order.
	stuck map[series]bool
	// unpublished holds closed and failed files that do not have their final name yet.
	unpublished []*file
}

// series is a run of files, one after the other.
type series struct {
	bucket string
	format serializer.Format
}

// New returns a sink that has touched nothing yet.
func New(options Options, setup *component.Setup) *Sink {
	if options.Published == nil {
		options.Published = func() {}
	}
	return &Sink{Options: options, setup: setup, open: map[series]*file{}, stuck: map[series]bool{}}
}

// Deliver implements component.Sink.
func (s *Sink) Deliver(ctx context.Context, delivery *component.Delivery) error {
	if err := s.begin(); err != nil {
		return err
	}
	now := time.Now()
	var failure error
	for i := range delivery.Len() {
		if s.rolls >= rollsPerRound {
			err := s.runRound(ctx, delivery)
			if affectsAll(ctx, err) {
				return err
			}
			failure, now = cmp.Or(failure, err), time.Now()
		}
		if err := s.place(ctx, delivery, i, now); err != nil {
			failure = cmp.Or(failure, err)
			break
		}
	}
	return cmp.Or(failure, s.runRound(ctx, delivery))
}

// place gives an event to a file of this round, or refuses it.
func (s *Sink) place(ctx context.Context, delivery *component.Delivery, i int, now time.Time) error {
	e := delivery.At(i)
	bucket, err := s.Namer.Bucket(e)
	if err != nil {
		delivery.Refuse(i, err.Error())
		return nil
	}
	format, err := s.Serializer.Admit(ctx, e)
	if err != nil {
		if _, isUnfit := errors.AsType[*serializer.UnfitError](err); !isUnfit {
			return err
		}
		delivery.Refuse(i, err.Error())
		return nil
	}
	f := s.latest
	if f == nil || f.closing || f.format != format || f.bucket != string(bucket) {
		if f = s.fileFor(bucket, format, now); f == nil {
			return nil
		}
		s.latest = f
	}
	f.pending = append(f.pending, i)
	f.count++
	if s.Policy.Size > 0 { // Looking into an event is a miss in the processor's cache.
		f.bodyBytes += int64(len(e.Body()))
	}
	s.uses++
	f.lastUse = s.uses
	if reached(f.count, s.Policy.Count) || reached(f.bodyBytes, s.Policy.Size) {
		s.retire(f)
		s.rolls++
	}
	return nil
}

// fileFor has the open file of a series take part in the round. It returns nil if the series is stuck.
func (s *Sink) fileFor(bucket []byte, format serializer.Format, now time.Time) *file {
	f := s.open[series{string(bucket), format}]
	if f == nil {
		if s.stuck[series{string(bucket), format}] {
			return nil
		}
		f = &file{series: series{string(bucket), format}, encoder: format.NewEncoder(), openedAt: now}
		s.open[f.series] = f
	}
	s.enlist(f)
	return f
}

func reached[T ~int64](value, limit T) bool { return limit > 0 && value >= limit }

func (s *Sink) enlist(f *file) {
	if !f.enlisted {
		f.enlisted = true
		s.round = append(s.round, f)
	}
}

// retire has a file closed in this round.
func (s *Sink) retire(f *file) {
	f.closing = true
	delete(s.open, f.series)
	s.enlist(f)
}

// retireExcess waits until a round is known, so that more buckets than MaxOpen cost a
// file per bucket and round, not a file per event.
func (s *Sink) retireExcess() {
	excess := len(s.open) - s.Policy.MaxOpen
	if excess <= 0 {
		return
	}
	byUse := slices.SortedFunc(maps.Values(s.open), func(a, b *file) int { return cmp.Compare(a.lastUse, b.lastUse) })
	for _, f := range byUse[:excess] {
		s.retire(f)
	}
	// Old files give up their handles before new ones are made.
	rank := func(f *file) int {
		if f.out != nil {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(s.round, func(a, b *file) int { return rank(a) - rank(b) })
}

// Tend implements component.Tender.
func (s *Sink) Tend(ctx context.Context) error {
	if err := s.begin(); err != nil {
		return err
	}
	now := time.Now()
	for _, f := range s.open {
		if reached(now.Sub(f.openedAt), s.Policy.Age) || reached(now.Sub(f.writtenAt), s.Policy.Idle) {
			s.retire(f)
		}
	}
	return cmp.Or(s.runRound(ctx, nil), s.ledger.save())
}

// WritesBodiesAlone implements component.BodyWriter.
func (s *Sink) WritesBodiesAlone() bool { return s.BodiesAlone }

// Holds reports whether the sink writes or will repair the file with this in-use name. Tend
// must have succeeded before.
func (s *Sink) Holds(inUse string) bool { return s.ledger.has(place{s.Files.Address(), inUse}) }

// Close implements component.Sink.
func (s *Sink) Close(ctx context.Context) error {
	defer s.Files.Close()
	if err := s.begin(); err != nil {
		return err
	}
	for _, f := range s.open {
		s.retire(f)
	}
	// A file that fails to close is salvaged, so only what that leaves behind is an error.
	_ = s.runRound(ctx, nil)
	err := errors.Join(s.publishAll(ctx), s.repairs.finish(ctx), s.ledger.close())
	s.ledger, s.repairs, s.unpublished = nil, nil, nil
	return err
}

// begin starts each call. What it does the first time is not part of New, because "check"
// builds the sink too.
func (s *Sink) begin() error {
	if s.ledger == nil {
		ledger, err := openLedger(s.setup)
		if err != nil {
			return err
		}
		s.ledger, s.repairs = ledger, newRepairs(s.Access, ledger, s.setup, s.Published)
		s.setup.Log.Info("writing to " + s.Files.Describe(s.Folder))
	}
	s.repairs.advance()
	clear(s.stuck)
	return nil
}
