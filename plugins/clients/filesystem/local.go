package filesystem

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"syscall"
	"time"

	"github.com/millrace/millrace/core/disk"
)

// Local returns the local disk. A zero timeout means none.
func Local(d disk.Disk, timeout time.Duration) *FileSystem {
	return &FileSystem{storage: newLocalDisk(d), timeout: timeout}
}

// CheckLocalFolder says what stands in the way of making files in a local folder, which
// need not exist yet. It changes nothing.
func CheckLocalFolder(name string) error {
	name = filepath.Clean(name)
	info, err := os.Stat(name)
	switch {
	case errors.Is(err, fs.ErrNotExist) && filepath.Dir(name) != name:
		return CheckLocalFolder(filepath.Dir(name))
	case err != nil:
		return err
	case !info.IsDir():
		return fmt.Errorf("%s is not a folder", name)
	}
	return checkWritable(name)
}

// maxAnchored bounds the memory of folders, which paths with headers can make without end.
const maxAnchored = 4096

type localDisk struct {
	disk disk.Disk

	mu sync.Mutex
	// anchored holds folders whose own names are known to be durable. That a folder exists
	// does not say so, since making it may have failed halfway.
	anchored map[string]bool
}

func newLocalDisk(d disk.Disk) *localDisk { return &localDisk{disk: d, anchored: map[string]bool{}} }

func (d *localDisk) create(name string) (handle, error) {
	file, err := d.disk.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, markBadLocalName(err)
	}
	return &localFile{file: file}, nil
}

func (d *localDisk) makeFolders(name string) error {
	err := disk.MakeFolders(d.disk, name, 0o777)
	d.mu.Lock()
	defer d.mu.Unlock()
	if err != nil || len(d.anchored) >= maxAnchored {
		clear(d.anchored)
	}
	d.anchored[name] = err == nil
	return markBadLocalName(err)
}

func (d *localDisk) syncFolder(name string) error {
	if err := d.disk.SyncFolder(name); err != nil {
		return markBadLocalName(err)
	}
	d.mu.Lock()
	isAnchored := d.anchored[name]
	d.mu.Unlock()
	if isAnchored {
		return nil
	}
	return d.makeFolders(name)
}

func (*localDisk) stat(name string) (fs.FileInfo, error) {
	info, err := os.Lstat(name)
	return info, markBadLocalName(err)
}

func (*localDisk) list(name string) ([]fs.FileInfo, error) {
	folder, err := os.Open(name)
	if err != nil {
		return nil, markBadLocalName(err)
	}
	defer folder.Close()
	entries, err := folder.Readdir(0)
	return entries, markBadLocalName(err)
}

func (*localDisk) open(name string) (Reader, error) {
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%w: %s is not a file", ErrBadName, name)
	}
	file, err := os.Open(name)
	return file, markBadLocalName(err)
}

func (d *localDisk) rename(from, to string) error { return d.disk.Rename(from, to) }

func (d *localDisk) remove(name string) error { return d.disk.Remove(name) }

func (d *localDisk) reclaim(name string) (fs.FileInfo, error) { return d.stat(name) }

// truncate syncs a file that is short enough too, as its writer or an earlier attempt may have failed to.
func (d *localDisk) truncate(name string, from, to int64) error {
	file, err := d.disk.OpenFile(name, os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer file.Close()
	if to < from {
		if err := file.Truncate(to); err != nil {
			return err
		}
	}
	return file.Sync()
}

func (*localDisk) close() {}

func markBadLocalName(err error) error {
	for _, cause := range []error{syscall.ENAMETOOLONG, syscall.ENOTDIR, syscall.EINVAL, syscall.EILSEQ} {
		if errors.Is(err, cause) {
			return fmt.Errorf("%w: %w", ErrBadName, err)
		}
	}
	return err
}

type localFile struct {
	file disk.File
	size int64
	// dirty says that data has been written since the last sync.
	dirty bool
}

func (f *localFile) write(data []byte) error {
	if !f.dirty {
		// A file that someone has deleted would go on swallowing events.
		if _, err := os.Lstat(f.file.Name()); err != nil {
			return fmt.Errorf("the open file was moved or deleted: %w", err)
		}
	}
	f.dirty = true
	err := disk.WriteThrough(f.file, data, f.size)
	f.size += int64(len(data))
	return err
}

func (f *localFile) sync() error {
	if !f.dirty {
		return nil
	}
	f.dirty = false
	return f.file.Sync()
}

func (f *localFile) finish() error {
	if err := f.sync(); err != nil {
		return err
	}
	return f.file.Close()
}

func (f *localFile) release() { f.file.Close() }
