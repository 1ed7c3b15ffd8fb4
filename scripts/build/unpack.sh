#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# unpack.sh NAME: put a private copy of the upstream kernel in build/NAME, unless it is there.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/build/private-apt.sh
. scripts/build/private-apt.sh

DEBIAN_SOURCE=${PORT:+$BUILD}/usr/src/linux-source-$BASE.tar.xz
dir=$OUT/$1

# Only Debian 13's backports have a port's base, so it is unpacked and not installed.
download_port() (
	rm -rf "$BUILD/download"
	mkdir "$BUILD/download" && cd "$BUILD/download" &&
		use_private_apt amd64 trixie-backports deb &&
		private_apt download "linux-source-$BASE" && dpkg -x ./*.deb . &&
		mv usr .. && rm -rf "$PWD"
)

get_debian_source() {
	if [ -z "$PORT" ]; then
		scripts/build/packages.sh source
	elif [ ! -e "$DEBIAN_SOURCE" ]; then
		step download "Downloading Debian's linux-source-$BASE" download_port
	fi
}

[ -z "$PORT" ] || scripts/build/packages.sh port
source=${KSRC:-$(cat "$BUILD/ksrc" 2>/dev/null || echo "$DEBIAN_SOURCE")}
source=${source/#\~\//$HOME/}
[ "$source" != "$DEBIAN_SOURCE" ] || get_debian_source
[ -e "$source" ] || die "KSRC=$source does not exist." \
	"Give a tree or tarball of Linux $BASE.y, or KSRC=$DEBIAN_SOURCE for Debian's."
source=$(realpath "$source")
[[ $source/ != "$BUILD"/linux/* ]] || die "KSRC=$source is the patched tree: give an unpatched one."

if [ -d "$source" ]; then
	identity="$source $(stat -c '%s %Y' "$source/Makefile" 2>/dev/null || :)"
else
	identity="$source $(stat -c '%s %Y' "$source")"
fi
[ "$identity" != "$(cat "$dir.from" 2>/dev/null)" ] || [ ! -d "$dir" ] || exit 0

top_makefile() {
	if [ -d "$source" ]; then
		cat "$source/Makefile"
	else
		tar -xOf "$source" --occurrence=1 --wildcards --no-wildcards-match-slash '*/Makefile'
	fi
}

found=$(top_makefile 2>/dev/null | sed -n 's/^\(VERSION\|PATCHLEVEL\|SUBLEVEL\) = //p' |
	paste -sd.) || :
[[ $found = "$BASE".* ]] ||
	die "KSRC=$source is ${found:+Linux }${found:-not a Linux source tree or tarball}." \
		"The series needs Linux $BASE.y: give that, or leave KSRC out."

# Files get today's date, so that objects built from another base are rebuilt.
extract() {
	if [ -d "$source" ]; then
		tar -C "$source" --exclude=./.git -c . | tar -C "$1" -xm --no-same-owner &&
			chmod -R u+w "$1"
	else
		XZ_OPT=-T0 tar -C "$1" -xmf "$source" --no-same-owner --strip-components=1
	fi
}

rm -rf "$dir.part"
mkdir -p "$dir.part"
step "unpack-${dir##*/}" "Unpacking Linux $found into $dir" extract "$dir.part"
if [ -d "$dir/.git" ]; then
	old=$dir.old-$(date +%Y%m%d-%H%M%S)
	mv "$dir" "$old"
	echo "The base has changed. The previous tree, with any edits, is now $old" >&2
fi
rm -rf "$dir"
mv "$dir.part" "$dir"
echo "$source" >"$BUILD/ksrc"
echo "$identity" >"$dir.from"
