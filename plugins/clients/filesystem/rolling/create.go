package rolling

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"

	"github.com/millrace/millrace/plugins/clients/filesystem"
)

// maxTakenNames ends the search for a free name where a file system calls every name taken.
const maxTakenNames = 1000

// createFiles creates files one by one, so that their numbers follow their events. All
// their names are noted first, with one sync. After a name that is taken, the remaining
// files get new ones. It returns a failure that further files would only repeat.
func (s *Sink) createFiles(ctx context.Context, files []*file) (outage error) {
	// A series' later files would have to wait for one that failed, and most likely fail alike.
	failed := map[series]error{}
	for taken := 0; len(files) > 0 && outage == nil; taken++ {
		outage = s.noteNames(files, taken)
		for ; len(files) > 0 && outage == nil; files, taken = files[1:], 0 {
			f := files[0]
			if f.err = failed[f.series]; f.err != nil {
				s.forgetNames(files[:1])
				continue
			}
			if f.err = s.create(ctx, f); errors.Is(f.err, fs.ErrExist) {
				if taken < maxTakenNames {
					break
				}
				f.err = fmt.Errorf("%d names in a row are taken, the last of them %s", maxTakenNames, f.final)
			}
			if f.err != nil {
				failed[f.series] = f.err
			}
			if affectsAll(ctx, f.err) {
				outage = f.err
			}
		}
		s.forgetNames(files)
	}
	for _, f := range files {
		f.err = outage
	}
	return outage
}

func (s *Sink) noteNames(files []*file, taken int) error {
	for _, f := range files {
		// A leftover keeps its name until its repair is over, even if the file is gone.
		for named := false; !named; named = !s.ledger.has(s.placeOf(f)) {
			f.inUse, f.final = s.Namer.Next(f.bucket, taken)
		}
		s.ledger.set(s.noteOf(f))
		taken = 0
	}
	return s.ledger.save()
}

func (s *Sink) forgetNames(files []*file) {
	for _, f := range files {
		s.ledger.forget(s.placeOf(f))
	}
}

// create claims a name, or fails with fs.ErrExist. It looks for the final name only once it
// holds the in-use name, so that no other agent in the folder can be on its way there.
func (s *Sink) create(ctx context.Context, f *file) (err error) {
	f.out, err = s.Files.Create(ctx, f.inUse)
	switch {
	case filesystem.IsUnanswered(err):
		s.repairs.add(s.noteOf(f)) // It may have been made all the same.
		return err
	case err != nil:
		s.ledger.forget(s.placeOf(f))
		return err
	case f.inUse == f.final:
		return nil
	}
	if exists, err := s.Files.Exists(ctx, f.final); !exists {
		return err
	}
	if err := f.out.Salvage(ctx, 0); err != nil {
		return err
	}
	if err := s.Files.SyncFolder(ctx, path.Dir(f.inUse)); err != nil {
		return err
	}
	f.out = nil
	s.ledger.forget(s.placeOf(f))
	return fs.ErrExist
}

func (s *Sink) placeOf(f *file) place { return place{s.Files.Address(), f.inUse} }

func (s *Sink) noteOf(f *file) note { return note{place: s.placeOf(f), Final: f.final} }
