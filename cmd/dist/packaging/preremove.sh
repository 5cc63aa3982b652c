#!/bin/sh
# Stops the agent at a removal, which dpkg calls "remove" and rpm "0", but not at an upgrade.
set -e

if [ "$1" = remove ] || [ "$1" = 0 ]; then
	if [ -d /run/systemd/system ]; then
		systemctl stop millrace.service
		systemctl disable millrace.service
	fi
fi
