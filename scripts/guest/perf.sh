#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf.sh TARGET: build our perf for that guest, and print it as a cpio archive.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/lib.sh"

select_target "$1"
name=perf-$1
root=$GUEST/root-$1
# To build sooner, leave out what a guest cannot use and, except on arm64, do not optimise.
cross=(ARCH="$ARCH" CROSS_COMPILE="$CROSS" NO_LIBTRACEEVENT=1 NO_JEVENTS=1 NO_AUXTRACE=1
       NO_SLANG=1 NO_LIBZYDIS=1 NO_LIBPFM4=1 NO_CAPSTONE=1 NO_SDT=1)
[ "$ARCH" = arm64 ] || cross+=(DEBUG=1 NO_LIBUNWIND=1)

case $1 in
x86_64)
	name=perf
	make --no-print-directory all
	;;
powerpc)
	scripts/build/perf.sh "$name" linux "${cross[@]}" \
		EXTRA_CFLAGS="-isystem $root/include" LDFLAGS="-L$root/lib -Wl,-rpath-link,$root/lib"
	;;
arm64)
	# Optimised, since its engine is measured, and with the unwinders for call chains.
	scripts/build/perf.sh "$name" linux "${cross[@]}" \
		EXTRA_CFLAGS="-g0 -isystem $root/include -isystem $root/include/${CROSS%-}" \
		LDFLAGS="-L$root/lib -Wl,-rpath-link,$root/lib"
	;;
powerpc-be)
	scripts/build/perf.sh "$name" linux "${cross[@]}" NO_LIBELF=1 LDFLAGS=-static
	;;
esac >&2

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
umask 022
# "perf test" looks for the shell tests beside the program.
mkdir -p "$stage"/usr/bin/tests
"${CROSS}strip" --strip-debug -o "$stage/usr/bin/perf" "$BUILD/$name"
ln -s "$TREE/tools/perf/tests/shell" "$stage/usr/bin/tests/shell"
if [ "$name" = perf ]; then
	for library in $(ldd "$BUILD/perf" | grep -o '/[^ ]*'); do
		mkdir -p "$stage${library%/*}"
		ln -s "$library" "$stage$library"
	done
fi
cd "$stage"
find -L . -mindepth 1 | cpio --quiet -o -L -H newc -R 0:0
