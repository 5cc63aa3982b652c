package filesystem

import (
	"context"
	"io/fs"
	"sync"
)

// maxWrite is how much is written under one time-out, so that a large batch is not
// mistaken for a hung server.
const maxWrite = 4 << 20

// handle is a storage's open file.
type handle interface {
	write(data []byte) error
	sync() error
	// finish syncs and closes.
	finish() error
	// release frees what the handle holds, in whatever state it is.
	release()
}

// File is a file that is being written. After an error only Salvage may be called, and
// the data that was passed must not be changed, since a late write may still be reading it.
type File struct {
	system *FileSystem
	name   string

	// busy is held by the operation under way, even after its caller has given up on it.
	busy   sync.Mutex
	handle handle
}

// Append writes data and makes it durable.
func (f *File) Append(ctx context.Context, data []byte) error {
	return f.write(ctx, data, handle.sync)
}

// Finish is Append for the last data, which may be none, and closes the file.
func (f *File) Finish(ctx context.Context, data []byte) error {
	return f.write(ctx, data, handle.finish)
}

func (f *File) write(ctx context.Context, data []byte, end func(handle) error) error {
	for {
		piece, isLast := data[:min(len(data), maxWrite)], len(data) <= maxWrite
		data = data[len(piece):]
		err := f.system.call(ctx, "write", f.name, func() error {
			f.busy.Lock()
			defer f.busy.Unlock()
			if f.handle == nil {
				return fs.ErrClosed
			}
			if len(piece) > 0 {
				if err := f.handle.write(piece); err != nil {
					return err
				}
			}
			if !isLast {
				return nil
			}
			return end(f.handle)
		})
		if err != nil || isLast {
			return err
		}
	}
}

// Salvage closes the file, whatever has happened to it, and keeps its first size bytes.
// With a size of zero it removes the file. It can be repeated until it succeeds.
func (f *File) Salvage(ctx context.Context, size int64) error {
	return f.system.call(ctx, "recover", f.name, func() error {
		if !f.busy.TryLock() {
			return ErrRecovering
		}
		defer f.busy.Unlock()
		if f.handle != nil {
			f.handle.release()
			f.handle = nil
		}
		return f.system.cut(ctx, f.name, size)
	})
}
