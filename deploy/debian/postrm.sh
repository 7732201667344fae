#!/bin/sh
set -e
if [ "$1" = purge ]; then
    rm -rf /var/lib/crawlsight /var/log/crawlsight
    rm -f /etc/systemd/system/multi-user.target.wants/crawlsight.service
fi
if [ -d /run/systemd/system ]; then
    systemctl daemon-reload || true
fi
