package e2e

import (
	"fmt"
	"net"
	"os"
	"regexp"
	"syscall"
	"testing"
	"time"
)

func TestSystemdIsToldOfStartReloadAndStop(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	// An abstract name, since a test's folder can be too long for a socket's address.
	address := fmt.Sprintf("@millrace-notify-%d-%d", os.Getpid(), time.Now().UnixNano())
	manager, err := net.ListenPacket("unixgram", address)
	must(t, err)
	defer manager.Close()
	expect := func(pattern string) {
		t.Helper()
		must(t, manager.SetReadDeadline(time.Now().Add(patience)))
		message := make([]byte, 1000)
		n, _, err := manager.ReadFrom(message)
		must(t, err)
		if !regexp.MustCompile(pattern).Match(message[:n]) {
			t.Fatalf("systemd was told %q, want %q", message[:n], pattern)
		}
	}
	w.setenv("NOTIFY_SOCKET=" + address)
	w.write("x.conf", fmt.Sprintf(mainJobConf, "file://@DIR@/managers"))
	a := w.launch("agent", "-f", "x.conf", "--no-reload-conf")

	expect(`^READY=1\nSTATUS=Running$`)
	conn, err := net.Dial("tcp", w.expand("127.0.0.1:@PORT@"))
	must(t, err)
	must(t, conn.Close())

	w.write("x.conf", w.read("x.conf")+"a1.channels.c1.capacity = many\n")
	must(t, a.cmd.Process.Signal(syscall.SIGHUP))
	expect(`^RELOADING=1\nMONOTONIC_USEC=\d+\n`)
	expect(`^READY=1\nSTATUS=.*refused`)

	a.stop()
	expect(`^STOPPING=1\n`)
}

func TestAnAgentRunsOnIfSystemdCannotBeTold(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t)
	w.setenv("NOTIFY_SOCKET=absent.sock")
	a := w.startMainJob("file://@DIR@/managers")
	a.awaitLog("cannot tell systemd")
	a.stop()
}
