#!/usr/bin/env bash
# Builds the Debian package, and prints its path: build.sh [FOLDER]. Needs cargo and dpkg-dev.
# CRAWLSIGHT_BINARY names a program to pack in place of a new build.
set -euo pipefail
umask 022
root=$(cd "$(dirname "$0")/../.." && pwd)
here=$root/deploy/debian
target=${CARGO_TARGET_DIR:-$root/target}
out=${1:-$target/debian}

command -v dpkg-shlibdeps >/dev/null || {
    echo "dpkg-shlibdeps is missing: install dpkg-dev." >&2
    exit 2
}
binary=${CRAWLSIGHT_BINARY:-$target/production/crawlsight}
[ -n "${CRAWLSIGHT_BINARY:-}" ] ||
    cargo build --profile production --locked --manifest-path "$root/proxy/Cargo.toml" --target-dir "$target"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/tree
share=$tree/usr/share
program=$tree/usr/bin/crawlsight

install -D -s "$binary" "$program"
install -D -m 644 "$here/crawlsight.service" "$tree/lib/systemd/system/crawlsight.service"
install -D -m 644 "$here/logrotate" "$tree/etc/logrotate.d/crawlsight"
mkdir -p "$tree"/{DEBIAN,etc/crawlsight} "$share"/{doc/crawlsight,crawlsight/dashboards/rules} \
    "$share"/{bash-completion/completions,zsh/vendor-completions,fish/vendor_completions.d}
"$program" config init - |
    sed -e 's|^data_dir = .*|data_dir = "/var/lib/crawlsight"|' \
        -e 's|"agents.log" *|"/var/log/crawlsight/agents.log"  |' >"$tree/etc/crawlsight/crawlsight.toml"
"$program" completions bash >"$share/bash-completion/completions/crawlsight"
"$program" completions zsh >"$share/zsh/vendor-completions/_crawlsight"
"$program" completions fish >"$share/fish/vendor_completions.d/crawlsight.fish"

cp -r "$root"/dashboards/{grafana,provisioning,*.yml,*.tmpl} "$share/crawlsight/dashboards"
cp "$root"/dashboards/rules/*.yml "$share/crawlsight/dashboards/rules"
cp -r "$root/deploy/nginx" "$share/crawlsight"
cp -r "$root"/{README.md,CHANGELOG.md,docs} "$share/doc/crawlsight"
install -D -m 644 "$root/config/example.toml" "$share/doc/crawlsight/config/example.toml"
cat >"$share/doc/crawlsight/copyright" <<'END'
Copyright the crawlsight authors. Licensed under the Apache License, Version 2.0, whose text is in
/usr/share/common-licenses/Apache-2.0. The Rust libraries linked into the program have their own
licences, which are in NOTICES.
END
"$root/deploy/notices.sh" >"$share/doc/crawlsight/NOTICES"

for script in postinst prerm postrm; do
    install "$here/$script.sh" "$tree/DEBIAN/$script"
done
(cd "$tree" && find etc -type f -printf '/%p\n' | sort) >"$tree/DEBIAN/conffiles"
(cd "$tree" && find lib usr -type f -print0 | sort -z | xargs -0 md5sum) >"$tree/DEBIAN/md5sums"

# dpkg-shlibdeps wants to stand in a source package.
install -D /dev/null "$work/debian/control"
libraries=$(cd "$work" && dpkg-shlibdeps -O "$program" 2>/dev/null)
version=$("$program" --version)
version=${version##* }
architecture=$(dpkg --print-architecture)
cat >"$tree/DEBIAN/control" <<END
Package: crawlsight
Version: $version
Architecture: $architecture
Maintainer: ${DEBFULLNAME:-Local build} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$tree" | cut -f1)
Depends: ${libraries#*=}, adduser, ca-certificates
Suggests: logrotate, prometheus
Section: web
Priority: optional
Description: reverse proxy that audits what AI crawlers are served
 crawlsight compares what AI crawlers and agents get from a site with a
 browser's copy and with robots.txt, exports Prometheus metrics, and grades
 the site's agent readiness.
END

chmod -R u=rwX,go=rX "$tree"
mkdir -p "$out"
package=$out/crawlsight_${version}_$architecture.deb
dpkg-deb --root-owner-group -Zgzip --build "$tree" "$package" >&2
echo "$package"
