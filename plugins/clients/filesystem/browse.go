package filesystem

import (
	"cmp"
	"context"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
)

// Reader is a file that is open for reading, by one goroutine at a time.
type Reader interface {
	io.ReadSeekCloser
	io.ReaderAt
}

// Open opens a regular file, for reading that may take longer than one time-out.
func (f *FileSystem) Open(ctx context.Context, name string) (Reader, error) {
	var file Reader
	err := f.callOrUndo(ctx, "open", name, func() (err error) {
		file, err = f.within(ctx).open(name)
		return err
	}, func() { file.Close() })
	if err != nil {
		return nil, err
	}
	return file, nil
}

// List returns the entries of a folder in the order of their names. It follows no links in it.
func (f *FileSystem) List(ctx context.Context, name string) ([]fs.FileInfo, error) {
	var entries []fs.FileInfo
	err := f.call(ctx, "list", name, func() (err error) {
		entries, err = f.within(ctx).list(name)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return cmp.Compare(a.Name(), b.Name()) })
	return entries, nil
}

// Remove removes a file or an empty folder, if it is there.
func (f *FileSystem) Remove(ctx context.Context, name string) error {
	return f.call(ctx, "remove", name, func() error {
		if err := f.within(ctx).remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
}

// Replace gives the file from the name to in one durable step, whether or not that is taken.
func (f *FileSystem) Replace(ctx context.Context, from, to string) error {
	if err := f.call(ctx, "rename", from, func() error { return f.within(ctx).rename(from, to) }); err != nil {
		return err
	}
	return f.SyncFolder(ctx, path.Dir(to))
}

// Qualify returns an absolute name as a Hadoop path that names its file system.
func (f *FileSystem) Qualify(name string) string {
	return cmp.Or(f.address, "file:") + "/" + strings.TrimPrefix(name, "/")
}
