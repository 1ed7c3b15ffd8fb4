#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# deb.sh RELEASE [VARIABLE=VALUE...]: write build/brperf_VERSION_ARCHITECTURE.deb.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

work=$BUILD/obj/deb
root=$work/debian/brperf
version=$1+linux$(make -s -C "$TREE" kernelversion)
architecture=$(dpkg --print-architecture)

umask 022
rm -rf "$work"
mkdir -p "$root"/{DEBIAN,usr/share/doc/brperf}
scripts/build/install.sh /usr "$root" "$@" >/dev/null
cp COPYING "$root/usr/share/doc/brperf/copyright"

cd "$work"
# dpkg-shlibdeps wants to be in a source package.
: >debian/control
depends=$(dpkg-shlibdeps -O "$root/usr/lib/brstack/bin/perf")
cat >"$root/DEBIAN/control" <<EOF
Package: brperf
Version: $version
Architecture: $architecture
Maintainer: $(git config user.name || echo brstack) <$(git config user.email || echo brstack@localhost)>
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: ${depends#shlibs:Depends=}, binutils
Recommends: man-db
Section: devel
Priority: optional
Description: perf with branch stacks on every machine
 Linux's perf, extended to record branch stacks without branch hardware, to
 filter them by kind, and to show taken ratios, targets, loops and paths.
 It is installed as brperf, and leaves linux-perf alone.
EOF
(cd "$root" && find usr -type f -exec md5sum {} + >DEBIAN/md5sums)

package=$BUILD/brperf_${version}_$architecture.deb
rm -f "$BUILD"/brperf_*.deb
dpkg-deb --root-owner-group -Zzstd --build "$root" "$package" >/dev/null
echo "Wrote ${package#"$TOP"/}. To install it: sudo apt install ./${package#"$TOP"/}"
