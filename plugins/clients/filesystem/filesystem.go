// Package filesystem writes files durably to HDFS, S3 or the local disk, and finds out
// which of them a Hadoop path means.
//
// S3 cannot append, so a file there is staged in hidden objects, and others see it only once it
// has been renamed.
//
// Only Replace replaces a file. Every operation has a time-out and ends with its context.
package filesystem

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path"
	"slices"
	"time"

	"github.com/millrace/millrace/plugins/clients/s3"
)

var (
	// ErrBadName marks a name that the file system will never take, or under which there
	// is something of another kind.
	ErrBadName = errors.New("impossible path")

	// ErrRecovering says that a file is being recovered, and that it is worth asking again.
	ErrRecovering = errors.New("the file is still being recovered")
)

// IsUnanswered reports whether the operation that failed with err may have been carried out.
func IsUnanswered(err error) bool {
	_, isNetwork := errors.AsType[*net.OpError](err)
	return isNetwork || slices.ContainsFunc(
		[]error{os.ErrDeadlineExceeded, context.Canceled, context.DeadlineExceeded, io.EOF, io.ErrUnexpectedEOF, s3.ErrUnavailable},
		func(cause error) bool { return errors.Is(err, cause) })
}

// IsOutage reports whether operations on other files would only repeat a failure, slowly.
func IsOutage(err error) bool {
	return errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, s3.ErrUnavailable)
}

// storage is what differs between file systems. Its calls block, and may run at once.
// Names have forward slashes.
type storage interface {
	// create fails with fs.ErrExist if the name is taken, and makes no folders.
	create(name string) (handle, error)
	makeFolders(name string) error
	// syncFolder makes the names in a folder durable.
	syncFolder(name string) error
	stat(name string) (fs.FileInfo, error)
	list(name string) ([]fs.FileInfo, error)
	open(name string) (Reader, error)
	// rename may replace its target.
	rename(from, to string) error
	remove(name string) error
	// reclaim takes a file from its last writer, or answers ErrRecovering.
	reclaim(name string) (fs.FileInfo, error)
	// truncate makes a file durable at a size up to its present one, or answers ErrRecovering.
	truncate(name string, from, to int64) error
	close()
}

// FileSystem is HDFS, a bucket or the local disk. It connects on first use, and again after a failure.
type FileSystem struct {
	storage storage
	// timeout is zero for S3, where each request has its own.
	timeout time.Duration
	// address is empty for the local disk.
	address string
	// origin says why this file system was chosen, if the path did not.
	origin string
	caveat string
}

// Caveat says what Hadoop's configuration asks for that is done only in part, if anything.
func (f *FileSystem) Caveat() string { return f.caveat }

// IsLocal reports whether this is the local disk.
func (f *FileSystem) IsLocal() bool { return f.address == "" }

// IsS3 reports whether this is a bucket.
func (f *FileSystem) IsS3() bool {
	_, isS3 := f.storage.(objectStore)
	return isS3
}

// Address is what Access.Revisit finds this file system by.
func (f *FileSystem) Address() string { return f.address }

// Describe says where a name is, and why there if its path did not say.
func (f *FileSystem) Describe(name string) string {
	place := f.address + name
	if f.IsLocal() {
		place += " on the local disk"
	}
	if f.origin != "" {
		place += ", because " + f.origin
	}
	return place
}

// Create makes a new file and the folders above it. It fails with fs.ErrExist if the name
// is taken. The name is durable after SyncFolder.
func (f *FileSystem) Create(ctx context.Context, name string) (*File, error) {
	file := &File{system: f, name: name}
	err := f.callOrUndo(ctx, "create", name, func() error {
		return f.inFolder(ctx, name, func() (err error) {
			file.handle, err = f.within(ctx).create(name)
			return err
		})
	}, func() {
		file.handle.release()
		_ = f.within(context.WithoutCancel(ctx)).remove(name) // At worst an empty file stays.
	})
	if err != nil {
		return nil, err
	}
	return file, nil
}

// inFolder makes the folder of name only once action misses it, which spares most files a call.
func (f *FileSystem) inFolder(ctx context.Context, name string, action func() error) error {
	if err := action(); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := f.makeFolders(ctx, path.Dir(name)); err != nil {
		return err
	}
	return action()
}

func (f *FileSystem) makeFolders(ctx context.Context, name string) error {
	err := f.within(ctx).makeFolders(name)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%w: %s is not a folder", ErrBadName, name)
	}
	return err
}

// MakeFolders makes a folder and those above it.
func (f *FileSystem) MakeFolders(ctx context.Context, name string) error {
	return f.call(ctx, "mkdir", name, func() error { return f.makeFolders(ctx, name) })
}

// SyncFolder makes the names in a folder survive a power cut.
func (f *FileSystem) SyncFolder(ctx context.Context, name string) error {
	return f.call(ctx, "sync", name, func() error { return f.within(ctx).syncFolder(name) })
}

// Exists reports whether a name is taken.
func (f *FileSystem) Exists(ctx context.Context, name string) (bool, error) {
	err := f.call(ctx, "stat", name, func() error {
		_, err := f.within(ctx).stat(name)
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil, err
}

// Rename fails with fs.ErrNotExist if from is gone, and otherwise with fs.ErrExist if to
// is taken. Looking and renaming are two steps, so writers that share a folder must each
// hold the name from, by Create, before they count on the name to.
func (f *FileSystem) Rename(ctx context.Context, from, to string) error {
	return f.call(ctx, "rename", from, func() error {
		if store, isS3 := f.within(ctx).(objectStore); isS3 {
			return store.renameIfFree(from, to)
		}
		_, err := f.within(ctx).stat(to)
		if errors.Is(err, fs.ErrNotExist) {
			return f.inFolder(ctx, to, func() error { return f.within(ctx).rename(from, to) })
		}
		if err != nil {
			return err
		}
		if _, err := f.within(ctx).stat(from); err != nil {
			return err
		}
		return &fs.PathError{Op: "rename to", Path: to, Err: fs.ErrExist}
	})
}

// Read passes use a regular file from an offset on. After an error, use may still be running.
func (f *FileSystem) Read(ctx context.Context, name string, offset int64, use func(io.Reader) error) error {
	return f.call(ctx, "read", name, func() error {
		file, err := f.within(ctx).open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := file.Seek(offset, io.SeekStart); err != nil {
			return err
		}
		return use(file)
	})
}

// ReadStart returns up to limit bytes of a regular file.
func (f *FileSystem) ReadStart(ctx context.Context, name string, limit int64) ([]byte, error) {
	var data []byte
	err := f.Read(ctx, name, 0, func(content io.Reader) (err error) {
		data, err = io.ReadAll(io.LimitReader(content, limit))
		return err
	})
	if err != nil {
		return nil, err
	}
	return data, nil
}

// Close drops the connection, if there is one. It does not wait, since a silent namenode
// could hold that up and nothing depends on it.
func (f *FileSystem) Close() { go f.storage.close() }

// within returns the storage for one operation. In S3 that is many requests, which must not go
// on beside whoever takes the file over.
func (f *FileSystem) within(ctx context.Context) storage {
	if store, isS3 := f.storage.(objectStore); isS3 {
		return objectStore{store.bucket.Within(ctx)}
	}
	return f.storage
}

func (f *FileSystem) call(ctx context.Context, operation, name string, action func() error) error {
	return f.callOrUndo(ctx, operation, name, action, nil)
}

// callOrUndo waits for action until the time-out or the end of ctx. Neither a system call
// nor the HDFS client can be interrupted, so an action that is late goes on alone; if it
// then succeeds, undo follows.
func (f *FileSystem) callOrUndo(ctx context.Context, operation, name string, action func() error, undo func()) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	result, abandoned := make(chan error), make(chan struct{})
	go func() {
		err := action()
		select {
		case result <- err:
		case <-abandoned:
			if err == nil && undo != nil {
				undo()
			}
		}
	}()
	var expired <-chan time.Time
	if f.timeout > 0 {
		expired = time.After(f.timeout)
	}
	select {
	case err := <-result:
		if errors.Is(err, s3.ErrBadKey) {
			return fmt.Errorf("%w: %w", ErrBadName, err)
		}
		if err != nil && !f.IsLocal() {
			return fmt.Errorf("%s: %w", f.address, err)
		}
		return err
	case <-ctx.Done():
		close(abandoned)
		return ctx.Err()
	case <-expired:
		close(abandoned)
		return fmt.Errorf("%s %s%s: no answer within %v: %w", operation, f.address, name, f.timeout, os.ErrDeadlineExceeded)
	}
}
