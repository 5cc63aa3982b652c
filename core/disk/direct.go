package disk

import "unsafe"

const (
	// blockSize suits the memory and the offsets of direct writes on any common disk.
	blockSize = 4 << 10
	// minDirect is the least that is worth a transfer of its own ahead of the sync.
	minDirect = 256 << 10
)

// Aligned returns an empty buffer with room for size bytes, from which WriteThrough is
// fastest at this offset of a file. It lies in memory, which is replaced if it is too small.
func Aligned(memory *[]byte, offset int64, size int) []byte {
	if needed := size + blockSize; needed > cap(*memory) {
		// Growing in small steps would leave much garbage. Pages that stay unused cost nothing.
		*memory = allocate(max(needed+needed/8, 2*cap(*memory)))
	}
	skip := skew(*memory, offset)
	return (*memory)[skip:skip]
}

// skew is how far data would have to move for its pages to match the file's blocks.
func skew(data []byte, offset int64) int {
	return int((uintptr(offset) - uintptr(unsafe.Pointer(unsafe.SliceData(data)))) % blockSize)
}

// WriteThrough is WriteAt for data that is about to be synced, and not read again soon. It
// takes the whole blocks of a large, Aligned buffer past the page cache where it can, which
// needs a tenth of the processor time and evicts nothing. Only Sync makes the data durable.
func WriteThrough(file File, data []byte, offset int64) error {
	if len(data) >= minDirect && skew(data, offset) == 0 {
		head := int(-offset & (blockSize - 1))
		// The order matters to whoever follows the file, who must never see a hole.
		if _, err := file.WriteAt(data[:head], offset); err != nil {
			return err
		}
		blocks := data[head:]
		written, err := writeDirect(file, blocks[:len(blocks)&^(blockSize-1)], offset+int64(head))
		if err != nil {
			return err
		}
		data, offset = blocks[written:], offset+int64(head+written)
	}
	_, err := file.WriteAt(data, offset)
	return err
}
