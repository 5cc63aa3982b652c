package disk_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/millrace/millrace/core/disk"
)

// A limit on the size of files cuts a write short, as a full disk does.
func TestWriteThroughThatRunsOutOfRoomFailsAndLeavesNoWrongByte(t *testing.T) {
	// The limit holds for the test's own log too, which stays far below the start.
	const start, size = 16<<20 + 100, 1 << 20
	var usual syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
		t.Fatal(err)
	}
	var memory []byte
	data := disk.Aligned(&memory, start, size)[:size]
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for where, room := range map[string]uint64{
		"in the head": 50, "before the blocks": 4096 - 100, "between blocks": 65536 - 100, "in a block": 65536, "in the tail": size - 1,
	} {
		file, err := os.Create(filepath.Join(t.TempDir(), "file"))
		if err != nil {
			t.Fatal(err)
		}
		defer file.Close()
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: start + room, Max: usual.Max}); err != nil {
			t.Fatal(err)
		}
		failure := disk.WriteThrough(file, data, start)
		if err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &usual); err != nil {
			t.Fatal(err)
		}
		// This unaligned read would fail if the file had been left in direct mode.
		got := make([]byte, size)
		n, _ := file.ReadAt(got, start)
		if !errors.Is(failure, syscall.EFBIG) || !bytes.Equal(got[:n], data[:room]) {
			t.Errorf("%s: %d of %d bytes were written, or they differ: %v", where, n, room, failure)
		}
	}
}
