package disk_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/millrace/millrace/core/disk"
)

func TestWriteThroughGivesTheSameFileAsPlainWrites(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	file, err := disk.Real{}.OpenFile(name, os.O_WRONLY|os.O_CREATE, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	random := rand.NewChaCha8([32]byte{})
	var memory, want []byte
	for i, size := range []int{256 << 10, 0, 1, 256<<10 + 4095, 300_001, 4095, 1 << 20, 256<<10 - 1, 777_777, 500_000, 5, 7 << 20} {
		offset := int64(len(want))
		data := disk.Aligned(&memory, offset, size+1)[:size+1]
		if i%4 == 0 && i > 0 {
			data = data[1:] // No longer aligned.
		}
		data = data[:size]
		_, _ = random.Read(data)
		want = append(want, data...)
		err := disk.WriteThrough(file, data, offset)
		// Reading leaves pages in the cache, which the next write must not leave stale.
		got, readErr := os.ReadFile(name)
		if err = errors.Join(err, readErr); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("after %d bytes at %d the file has %d bytes that differ, or: %v", size, offset, len(got), err)
		}
	}
}

func TestWriteThroughReportsAFailure(t *testing.T) {
	name := filepath.Join(t.TempDir(), "file")
	file, err := disk.Real{}.OpenFile(name, os.O_RDONLY|os.O_CREATE, 0o600)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var memory []byte
	if disk.WriteThrough(file, disk.Aligned(&memory, 0, 1<<20)[:1<<20], 0) == nil {
		t.Error("a file that is open for reading was written")
	}
}
