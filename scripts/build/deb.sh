#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# deb.sh RELEASE [VARIABLE=VALUE...]: write build/brperf_VERSION_ARCHITECTURE.deb.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

work=$BUILD/obj/deb
root=$work/debian/brperf
private=$root/usr/lib/brstack
core=$private/libexec/perf-core
doc=$root/usr/share/doc/brperf
version=$1+linux$(make -s -C "$TREE" kernelversion | tr - '~')
architecture=$(dpkg --print-architecture)
maintainer="${DEBFULLNAME:-brstack} <${DEBEMAIL:-brstack@example.org}>"

umask 022
rm -rf "$work"
mkdir -p "$root/DEBIAN" "$doc"
scripts/build/install.sh /usr "$root" "$@" >/dev/null

mapfile -t native < <(find "$private" -type f \( -name perf -o -name '*.so' \))
mapfile -t narrow < <(find "$private" -name 'perf-read-vdso*')
strip --strip-unneeded -R .comment "${native[@]}" "${narrow[@]}"

# Only what can be run is executable or names an interpreter, and Python is python3.
find "$core"/{scripts,tests} -type f -executable -exec grep -LzZ '^#!' {} + | xargs -0r chmod a-x
find "$core/tests" -name '*.sh' ! -executable -exec sed -i '1{/^#!/d}' {} +
find "$core" -name '*.py' -exec sed -i '1s,^#!.*python$,#!/usr/bin/python3,' {} +

# Only amd64 has the file that is overridden.
[ ! -e "$core/perf-read-vdsox32" ] ||
	install -D -m 644 scripts/build/deb.overrides "$root/usr/share/lintian/overrides/brperf"

gzip -9n "$private"/share/man/man1/*.1
for page in "$root"/usr/share/man/man1/*.1; do
	ln -s "$(readlink "$page").gz" "$page.gz"
	rm "$page"
done

install -m 644 scripts/build/deb.copyright "$doc/copyright"
gzip -9n >"$doc/changelog.gz" <<EOF
brperf ($version) unstable; urgency=medium

  * perf with release $1 of the brstack series.

 -- $maintainer  $(date -R)
EOF

# Python leaves its caches beside the scripts that root runs.
cat >"$root/DEBIAN/prerm" <<'EOF'
#!/bin/sh
set -e
find /usr/lib/brstack -name __pycache__ -prune -exec rm -r {} +
EOF
chmod 755 "$root/DEBIAN/prerm"

cd "$work"
# dpkg-shlibdeps wants to be in a source package.
: >debian/control
# The vDSO readers run only for 32-bit programs, which bring their own C library.
depends=$(dpkg-shlibdeps -O "${native[@]}")
cat >"$root/DEBIAN/control" <<EOF
Package: brperf
Version: $version
Architecture: $architecture
Maintainer: $maintainer
Installed-Size: $(du -sk "$root/usr" | cut -f 1)
Depends: ${depends#shlibs:Depends=}, binutils, libtraceevent1-plugin, perl:any, python3:any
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
dpkg-deb --root-owner-group -Zxz -z2 --build "$root" "$package" >/dev/null
echo "Wrote ${package#"$TOP"/}. To install it: sudo apt install ./${package#"$TOP"/}"
