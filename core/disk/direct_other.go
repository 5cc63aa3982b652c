//go:build !linux

package disk

func allocate(size int) []byte { return make([]byte, 0, size) }

func writeDirect(File, []byte, int64) (written int, err error) { return 0, nil }
