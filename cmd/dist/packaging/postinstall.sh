#!/bin/sh
# Makes the service's user, and restarts an agent that is running. It starts none.
set -e

getent group millrace >/dev/null || groupadd --system millrace
if ! getent passwd millrace >/dev/null; then
	useradd --system --gid millrace --home-dir /var/lib/millrace --no-create-home \
		--shell /usr/sbin/nologin --comment "Millrace agent" millrace
	# This group may read /var/log. An administrator who takes it away is not overruled later.
	if getent group adm >/dev/null; then
		usermod --append --groups adm millrace
	fi
fi
[ -d /var/lib/millrace ] || install -d -o millrace -g millrace -m 750 /var/lib/millrace

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
	# An agent that does not start must not leave the package half installed.
	systemctl try-restart millrace.service || true
fi
