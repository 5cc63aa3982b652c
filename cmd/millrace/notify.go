package main

import "github.com/coreos/go-systemd/v22/daemon"

// notifyReady ends a start or a reload. The status is what "systemctl status" shows.
func (w *workshop) notifyReady() {
	status := "Running"
	if w.refusal() != nil {
		status = "Running as before; the log says why the last change was refused"
	}
	w.notify(daemon.SdNotifyReady + "\nSTATUS=" + status)
}

// notifyReloading gives the time too, which a unit of Type=notify-reload requires.
func (w *workshop) notifyReloading() {
	w.notify(daemon.SdNotifyReloading + "\n" + daemon.SdNotifyMonotonicUsec() + "STATUS=Reloading")
}

func (w *workshop) notifyStopping() {
	w.notify(daemon.SdNotifyStopping + "\nSTATUS=Delivering what it holds")
}

// notify does nothing unless a service manager has set NOTIFY_SOCKET.
func (w *workshop) notify(state string) {
	if _, err := daemon.SdNotify(false, state); err != nil {
		w.logs.root.Warn("cannot tell systemd the agent's state", "reason", err)
	}
}
