#!/bin/sh
# Usage, from the build folder: build.sh VERSION FOLDER. Leaves the Debian package in FOLDER.
set -eu
umask 022
here=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/debian/memcounter

"$MAKE" install-strip DESTDIR="$root" prefix=/usr bindir=/usr/bin datadir=/usr/share \
    mandir=/usr/share/man systemdunitdir=/lib/systemd/system
gzip -9n "$root"/usr/share/man/man1/*
install -D -m 644 "$here/../../../COPYING" "$root/usr/share/doc/memcounter/copyright"
install -D -t "$root/DEBIAN" "$here/postinst" "$here/prerm" "$here/postrm"
install -D -m 644 "$here/default" "$root/etc/default/memcounter"
echo /etc/default/memcounter >"$root/DEBIAN/conffiles"

# These tools expect the layout of a source package.
cp "$here/control" "$work/debian/"
printf 'memcounter (%s) unstable; urgency=medium\n\n  * See NEWS.\n\n -- %s  %s\n' \
    "$1" "$(sed -n 's/^Maintainer: //p' "$here/control")" "$(date -R)" >"$work/debian/changelog"
gzip -9n <"$work/debian/changelog" >"$root/usr/share/doc/memcounter/changelog.gz"
gzip -9n <"$here/../../../NEWS" >"$root/usr/share/doc/memcounter/NEWS.gz"
(cd "$root" && find lib usr -type f -exec md5sum {} + >DEBIAN/md5sums)
(cd "$work" && dpkg-shlibdeps "$root"/usr/bin/* && dpkg-gencontrol -P"$root")
dpkg-deb --root-owner-group --build "$root" "$2"
