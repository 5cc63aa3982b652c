package disk

import (
	"errors"
	"io/fs"
	"os"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePageSize = 2 << 20

// allocate asks for huge pages under a large buffer. A disk gets each scattered page as a segment
// of its own, which can double the time of a write. Advice that is refused costs only speed.
func allocate(size int) []byte {
	if size < hugePageSize/2 {
		return make([]byte, 0, size)
	}
	size = max(size, 2*hugePageSize+blockSize)
	memory := make([]byte, size+hugePageSize)
	skip := -uintptr(unsafe.Pointer(&memory[0])) % hugePageSize
	pages := memory[skip:][:size&^(hugePageSize-1)]
	if unix.Madvise(pages, unix.MADV_HUGEPAGE) == nil {
		_ = unix.Madvise(pages, unix.MADV_DONTNEED) // Small pages from an earlier use would stay.
		// Otherwise the kernel would fill up whatever the heap puts here later.
		runtime.AddCleanup(&memory[0], func(at [2]uintptr) {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, at[0], at[1], unix.MADV_NOHUGEPAGE)
		}, [2]uintptr{uintptr(unsafe.Pointer(&pages[0])), uintptr(len(pages))})
	}
	return memory[skip:skip]
}

// writeDirect writes as much as the file takes with O_DIRECT, which may be nothing.
func writeDirect(file File, blocks []byte, offset int64) (written int, err error) {
	osFile, isReal := file.(*os.File)
	if !isReal {
		return 0, nil
	}
	raw, err := osFile.SyscallConn()
	if err != nil {
		return 0, err
	}
	if err := raw.Control(func(fd uintptr) { written, err = pwriteDirect(fd, blocks, offset) }); err != nil {
		return 0, err
	}
	if err != nil {
		return 0, &fs.PathError{Op: "write", Path: file.Name(), Err: err}
	}
	return written, nil
}

func pwriteDirect(fd uintptr, blocks []byte, offset int64) (int, error) {
	if !suitsDirect(fd) {
		return 0, nil
	}
	flags, err := unix.FcntlInt(fd, unix.F_GETFL, 0)
	if err == nil {
		_, err = unix.FcntlInt(fd, unix.F_SETFL, flags|unix.O_DIRECT)
	}
	if err != nil {
		return 0, nil // ext4 refuses it with data=journal, for one.
	}
	written, err := unix.Pwrite(int(fd), blocks, offset)
	// A disk with larger blocks has refused it, or a signal came first.
	if errors.Is(err, unix.EINVAL) || errors.Is(err, unix.EINTR) {
		written, err = 0, nil
	}
	if _, resetErr := unix.FcntlInt(fd, unix.F_SETFL, flags); err == nil {
		err = resetErr
	}
	return written, err
}

// suitsDirect leaves out file systems where O_DIRECT changes more than the speed: btrfs stops
// compressing, and those on a network have rules of their own.
func suitsDirect(fd uintptr) bool {
	var system unix.Statfs_t
	return unix.Fstatfs(int(fd), &system) == nil && (system.Type == unix.EXT4_SUPER_MAGIC || system.Type == unix.XFS_SUPER_MAGIC)
}
