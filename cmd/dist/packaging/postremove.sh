#!/bin/sh
# The user and /var/lib/millrace stay, even at a purge: undelivered events may be there.
set -e

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
