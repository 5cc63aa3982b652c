package dataset

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/millrace/millrace/core/component"
	"github.com/millrace/millrace/core/event"
	"github.com/millrace/millrace/plugins/clients/dataset"
	"github.com/millrace/millrace/plugins/clients/filesystem"
)

// A file in the staging area is named OWNER.ID.STATE. docs/storage.md has the states.
const (
	stagingFolder              = ".staging"
	open, rolled, found, draft = "open", "rolled", "found", "draft"

	// viewKey is where a staged file's header has the values of its provided partitions. Who
	// publishes it may be another sink, or have other settings by then.
	viewKey = "millrace.view"

	// abandonedAfter is how long a rolled file waits for its own sink before another takes it.
	abandonedAfter = time.Hour
)

// stagingArea is a dataset's hidden folder, as one of the sinks that share it sees it.
type stagingArea struct {
	files         *filesystem.FileSystem
	folder, owner string
}

func newStagingArea(d *dataset.Dataset, setup *component.Setup) stagingArea {
	host, _ := os.Hostname()
	state, _ := filepath.Abs(setup.StateDir)
	sum := sha256.Sum256([]byte(host + "\x00" + state))
	return stagingArea{owner: fmt.Sprintf("%x", sum[:8])}.in(d)
}

// in is the same sink's area in a dataset.
func (a stagingArea) in(d *dataset.Dataset) stagingArea {
	return stagingArea{d.Files, path.Join(d.Folder, stagingFolder), a.owner}
}

func (a stagingArea) name(id, state string) string {
	return path.Join(a.folder, a.owner+"."+id+"."+state)
}

// Bucket implements rolling.Namer: all partitions share a file.
func (stagingArea) Bucket(event.Event) ([]byte, error) { return nil, nil }

// newID returns ids that sort by time.
func newID() string { return uuid.Must(uuid.NewV7()).String() }

// Next implements rolling.Namer.
func (a stagingArea) Next(string, int) (inUse, final string) {
	id := newID()
	return a.name(id, open), a.name(id, rolled)
}

// stagedFile is a file in the staging area.
type stagedFile struct {
	name, id, state string
	size            int64
	isOwn, isOld    bool
}

func (a stagingArea) list(ctx context.Context) (files []stagedFile, _ error) {
	entries, err := a.files.List(ctx, a.folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		if parts := strings.Split(entry.Name(), "."); len(parts) == 3 {
			files = append(files, stagedFile{
				name: path.Join(a.folder, entry.Name()), id: parts[1], state: parts[2], size: entry.Size(),
				isOwn: parts[0] == a.owner, isOld: time.Since(entry.ModTime()) >= abandonedAfter,
			})
		}
	}
	return files, err
}

// due returns the files that this sink is to publish, each sink's oldest first, and removes
// old drafts. Those of sinks that have gone keep their names, since sinks would otherwise take
// them from each other for ever. Whoever publishes one writes the same data files.
func (a stagingArea) due(ctx context.Context) (due []stagedFile, _ error) {
	files, err := a.list(ctx)
	for _, file := range files {
		switch {
		case !file.isOwn && !file.isOld:
		case file.state == draft:
			err = errors.Join(err, a.files.Remove(ctx, file.name))
		case file.state == rolled || file.state == found:
			due = append(due, file)
		}
	}
	return due, err
}

// gatherStrays hands the publisher this sink's open files of which its state knows nothing,
// as when that was lost or the dataset's folder was moved.
func (a stagingArea) gatherStrays(ctx context.Context, isKnown func(name string) bool) (gathered bool, _ error) {
	files, err := a.list(ctx)
	for _, file := range files {
		if file.isOwn && file.state == open && !isKnown(file.name) {
			// In S3 a file that was never written to ends with its renaming.
			if failure := a.files.Rename(ctx, file.name, a.name(file.id, found)); !errors.Is(failure, fs.ErrNotExist) {
				gathered, err = true, errors.Join(err, failure)
			}
		}
	}
	return gathered, err
}

// stagedReader reads a file a window at a time, so that each read has a time-out.
type stagedReader struct {
	ctx    context.Context
	files  *filesystem.FileSystem
	name   string
	size   int64
	window []byte
	start  int64
}

func (r *stagedReader) ReadAt(p []byte, offset int64) (n int, _ error) {
	const windowSize = 4 << 20
	for ; n < len(p) && offset+int64(n) < r.size; n += copy(p[n:], r.window[offset+int64(n)-r.start:]) {
		at := offset + int64(n)
		if at >= r.start && at < r.start+int64(len(r.window)) {
			continue
		}
		// A read that has timed out may still be filling its buffer, which is then not used again.
		length := int(min(windowSize, r.size-at))
		window := slices.Grow(r.window[:0], length)[:length]
		r.window = nil
		if err := r.files.Read(r.ctx, r.name, at, func(content io.Reader) error {
			_, err := io.ReadFull(content, window)
			return err
		}); err != nil {
			return n, errors.New(err.Error()) // An io.EOF in there is not the file's end.
		}
		r.window, r.start = window, at
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}
