//go:build packages

package e2e

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"testing"
)

// A machine is a throwaway copy of this one, with systemd running. Its /mnt holds the workspace's files.
type machine struct {
	t   *testing.T
	pid string
}

func (w *workspace) bootMachine(t *testing.T) *machine {
	shared := t.TempDir()
	must(t, os.CopyFS(shared, os.DirFS(w.dir)))
	launcher := exec.Command(checkout+"/.ci/systemd/run", shared)
	launcher.Stderr = os.Stderr
	lifeline, err := launcher.StdinPipe()
	must(t, err)
	must(t, launcher.Start())
	booting := &agent{t: t, cmd: launcher, ended: make(chan struct{})}
	go func() {
		_ = launcher.Wait() // ProcessState has the outcome.
		close(booting.ended)
	}()
	t.Cleanup(func() {
		lifeline.Close()
		if <-booting.ended; !launcher.ProcessState.Success() {
			t.Errorf("the machine was not cleared away: %s", launcher.ProcessState)
		}
	})
	booting.await("systemd to boot", func() bool { _, err := os.Stat(shared + "/ready"); return err == nil })
	pid, err := os.ReadFile(shared + "/pid")
	must(t, err)
	return &machine{t, strings.TrimSpace(string(pid))}
}

// expect runs a script as root, which must succeed, and print each of the texts.
func (m *machine) expect(script string, texts ...string) string {
	m.t.Helper()
	const prelude = `await() { until "$@"; do sleep 0.1; done; }; `
	ctx, cancel := context.WithTimeout(m.t.Context(), 3*patience)
	defer cancel()
	shell := exec.CommandContext(ctx, "nsenter", "--all", "--target", m.pid, "bash", "-euo", "pipefail", "-c", prelude+script)
	shell.Env, shell.WaitDelay = []string{"PATH=/usr/sbin:/usr/bin:/sbin:/bin", "LC_ALL=C.UTF-8"}, patience
	output, err := shell.CombinedOutput()
	if err != nil {
		log, _ := os.ReadFile("/proc/" + m.pid + "/root/run/agent.log")
		m.t.Fatalf("%s: %v\n%s\nThe agent's log:\n%s", script, err, output, log)
	}
	for _, text := range texts {
		if !strings.Contains(string(output), text) {
			m.t.Errorf("%s did not print %q:\n%s", script, text, output)
		}
	}
	return string(output)
}

// logsAgent follows a log that only the group adm may read, and takes syslog on its own port.
const logsAgent = `
a1.sources = r1 tailed run syslog
a1.sources.tailed.type = taildir
a1.sources.tailed.filegroups = g
a1.sources.tailed.filegroups.g = /var/log/tailed.log
a1.sources.tailed.channels = c2
a1.sources.tailed.interceptors = host
a1.sources.tailed.interceptors.host.type = host
a1.sources.run.type = exec
a1.sources.run.shell = /bin/sh -c
a1.sources.run.command = id -un; touch /etc/millrace/open/x || echo protected; exec sleep infinity
a1.sources.run.channels = c2
a1.sources.syslog.type = syslogudp
a1.sources.syslog.host = 127.0.0.1
a1.sources.syslog.port = 514
a1.sources.syslog.channels = c2
a1.channels = c1 c2
a1.channels.c2.type = file
a1.sinks = k1 k2
a1.sinks.k2.type = file_roll
a1.sinks.k2.sink.directory = /srv/out
a1.sinks.k2.channel = c2
`

func TestPackages(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Fatal("this test needs root, to boot systemd on a throwaway copy of the machine")
	}
	w := &workspace{t: t, dir: t.TempDir()}
	must(t, inCheckout(exec.Command("make", "dist", "TARGETS=linux/"+runtime.GOARCH, "VERSION=v1.2.3-rc1", "DIST="+w.dir)))
	w.write("typed", mainJobTyped)
	w.write("logs.conf", logsAgent)
	base := "millrace_1.2.3-rc1_linux_" + runtime.GOARCH

	t.Run("archive", func(t *testing.T) {
		m := w.bootMachine(t)
		m.expect("cd /mnt; sha256sum -c SHA256SUMS", base+".tar.gz: OK", base+".deb: OK", base+".rpm: OK")
		m.expect(fmt.Sprintf("cd /srv; tar xf /mnt/%s.tar.gz; cd %[1]s; ./millrace version; ./millrace check -f configs/managers/flume.conf; "+
			"source completions/millrace.bash; complete -p millrace; ls docs/install.md", base), "millrace v1.2.3-rc1", "interceptors: sandbox")
	})
	t.Run("deb", func(t *testing.T) {
		m := w.bootMachine(t)
		install := "dpkg --install /mnt/" + base + ".deb"
		m.checkLifeOfPackage(install, install, "dpkg --purge millrace")
	})
	t.Run("rpm", func(t *testing.T) {
		m := w.bootMachine(t)
		// On Debian, rpm knows of no other package.
		install := "rpm --upgrade --nodeps /mnt/" + base + ".rpm"
		m.checkLifeOfPackage(install, install+" --replacepkgs", "rpm --erase millrace")
	})
}

func (m *machine) checkLifeOfPackage(install, upgrade, remove string) {
	const show = "systemctl show millrace -p ActiveState -p StatusText -p Result -p UnitFileState"
	mainPID := func() string { return m.expect("systemctl show millrace --value -p MainPID") }
	m.expect(install)
	m.expect(show, "ActiveState=inactive", "UnitFileState=disabled")
	if remarks := m.expect("systemd-analyze verify millrace.service"); remarks != "" {
		m.t.Errorf("systemd-analyze verify: %s", remarks)
	}
	m.expect("source /usr/share/bash-completion/completions/millrace; complete -p millrace")

	// The machine has no journal. The start returns at READY=1, so the port must be open at once.
	m.expect(`mkdir /etc/systemd/system/millrace.service.d
		printf '[Service]\nStandardOutput=append:/run/agent.log\n' >/etc/systemd/system/millrace.service.d/log.conf
		systemctl enable --now millrace
		exec 3<>/dev/tcp/127.0.0.1/44444; cat /mnt/typed >&3; head -n 5 <&3`, strings.Repeat("OK\n", 5))
	m.expect("cat /run/agent.log", "interceptors: sandbox")
	const asService = "setpriv --reuid millrace --regid millrace --init-groups --reset-env "
	m.expect(asService + "millrace check --strict -f /etc/millrace/flume.conf; " + asService + "millrace dead-letters list")
	m.expect("systemctl stop millrace; "+show, "ActiveState=inactive", "Result=success")
	if got := m.expect("cat /var/lib/millrace/warehouse/managers/*[0-9]"); got != mainJobKept {
		m.t.Errorf("the job wrote %q, want %q", got, mainJobKept)
	}
	m.expect("stat -c %U:%G /var/lib/millrace/warehouse/managers/*", "millrace:millrace")

	m.expect(`echo 'MILLRACE_OPTIONS=--no-reload-conf' >>/etc/millrace/millrace.env; systemctl start millrace`)
	started := mainPID()
	m.expect(`install -m 640 -g adm <(echo from the log) /var/log/tailed.log
		install -d -o millrace /srv/out /etc/millrace/open
		cat /mnt/logs.conf >>/etc/millrace/flume.conf
		systemctl reload millrace
		await grep -q reloaded /run/agent.log
		echo '<13>Oct 11 22:14:15 host from syslog' >/dev/udp/127.0.0.1/514
		for line in 'from the log' 'from syslog' '^millrace$' '^protected$'; do await grep -rq "$line" /srv/out; done`)
	m.expect(`cp /etc/millrace/flume.conf /run/good.conf
		echo 'a1.channels.c1.capacity = many' >>/etc/millrace/flume.conf
		if systemctl reload millrace; then exit 1; fi
		cp /run/good.conf /etc/millrace/flume.conf; `+show, "ActiveState=active", "StatusText=Running")
	if mainPID() != started {
		m.t.Error("a reload restarted the agent")
	}

	m.expect(upgrade+"; cmp /run/good.conf /etc/millrace/flume.conf; "+show, "ActiveState=active", "UnitFileState=enabled")
	if mainPID() == started {
		m.t.Error("an upgrade left the old agent running")
	}
	m.expect(remove+"; test ! -e /usr/bin/millrace; ls /var/lib/millrace/.local/state/millrace; "+show, "a1-", "ActiveState=inactive")
}
