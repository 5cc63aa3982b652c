package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
)

// Reclaim takes a file from a writer that has gone, and returns its size. It answers
// ErrRecovering until that is done.
func (f *FileSystem) Reclaim(ctx context.Context, name string) (int64, error) {
	var size int64
	err := f.call(ctx, "recover", name, func() (err error) {
		size, err = f.reclaim(ctx, name)
		return err
	})
	if err != nil {
		return 0, err
	}
	return size, nil
}

func (f *FileSystem) reclaim(ctx context.Context, name string) (size int64, err error) {
	info, err := f.within(ctx).reclaim(name)
	if err != nil {
		return 0, err
	}
	if !info.Mode().IsRegular() {
		return 0, fmt.Errorf("%w: %s is not a file", ErrBadName, name)
	}
	return info.Size(), nil
}

// Cut makes the first size bytes of a file that nobody writes durable, and drops the rest.
// With a size of zero it removes the file. It can be repeated until it succeeds.
func (f *FileSystem) Cut(ctx context.Context, name string, size int64) error {
	return f.call(ctx, "recover", name, func() error { return f.cut(ctx, name, size) })
}

func (f *FileSystem) cut(ctx context.Context, name string, size int64) error {
	if size == 0 {
		if err := f.within(ctx).remove(name); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}
	found, err := f.reclaim(ctx, name)
	if err != nil {
		return err
	}
	return f.within(ctx).truncate(name, found, min(size, found))
}
