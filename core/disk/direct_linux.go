package disk

import (
	"errors"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"
)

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
