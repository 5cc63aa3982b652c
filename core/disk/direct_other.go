//go:build !linux

package disk

func writeDirect(File, []byte, int64) (written int, err error) { return 0, nil }
