#!/bin/sh
set -e
[ "$1" = configure ] || exit 0

adduser --system --group --quiet --no-create-home --home /var/lib/crawlsight crawlsight
# A webhook's URL is a secret.
settings=/etc/crawlsight/crawlsight.toml
if [ -z "$2" ] && [ -f $settings ] && ! dpkg-statoverride --list $settings >/dev/null; then
    chown root:crawlsight $settings
    chmod 640 $settings
fi

# An upgrade does not restart the unit, so systemd would not close these. Rotated logs are in one.
for folder in /var/lib/crawlsight /var/log/crawlsight; do
    if [ -d $folder ] && ! dpkg-statoverride --list $folder >/dev/null; then
        chmod go= $folder
    fi
done

[ -d /run/systemd/system ] || exit 0
systemctl daemon-reload || true
# A first installation starts nothing, since the settings do not name the origin yet.
systemctl is-active --quiet crawlsight || exit 0

serving() { systemctl show --value --property MainPID crawlsight; }
old=$(serving)
systemctl kill --kill-who=main --signal=USR2 crawlsight || true
for _ in $(seq 35); do
    [ "$(serving)" = "$old" ] || exit 0
    sleep 1
done
echo "The new crawlsight did not start, and the old one serves on. See: journalctl -u crawlsight" >&2
