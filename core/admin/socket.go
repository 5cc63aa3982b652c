package admin

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
)

const socketName = "admin.sock"

func socketDir(stateDir string) string { return filepath.Join(stateDir, "run") }

// atSocket calls use with the socket's address. An address has about 100 bytes, and a
// state folder's path can be longer, so on Linux it leads through the open folder.
func atSocket[T any](stateDir string, use func(network, address string) (T, error)) (none T, err error) {
	dir, err := os.Open(socketDir(stateDir))
	if err != nil {
		return none, err
	}
	defer dir.Close()
	if runtime.GOOS == "linux" {
		return use("unix", fmt.Sprintf("/proc/self/fd/%d/%s", dir.Fd(), socketName))
	}
	return use("unix", filepath.Join(dir.Name(), socketName))
}

// listen replaces the socket of an earlier run. The caller holds the state folder's lock.
func listen(stateDir string) (net.Listener, error) {
	dir := socketDir(stateDir)
	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		return nil, err
	}
	listener, err := atSocket(stateDir, net.Listen)
	if err != nil {
		return nil, err
	}
	// By then the address would lead through some other open file.
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	return listener, nil
}
