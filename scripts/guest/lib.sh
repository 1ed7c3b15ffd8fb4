# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Sourced by the scripts that build the parts of a guest, each a folder in build/guest.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"
# shellcheck source=scripts/build/private-apt.sh
. scripts/build/private-apt.sh

HARNESS=$TOP/scripts/guest
GUEST=$TOP/build/guest
DEBIAN=bookworm

# select_target NAME: for a name that starts with powerpc, powerpc-be, x86_64 or arm64
select_target() {
	case $1 in
	powerpc-be*)	ARCH=powerpc ENDIAN=big CROSS=powerpc64-linux-gnu- DEBIAN_ARCH= ;;
	powerpc*)	ARCH=powerpc ENDIAN=little CROSS=powerpc64le-linux-gnu- DEBIAN_ARCH=ppc64el ;;
	x86_64*)	ARCH=x86_64 ENDIAN=little CROSS=x86_64-linux-gnu- DEBIAN_ARCH=amd64 ;;
	arm64*)		ARCH=arm64 ENDIAN=little CROSS=aarch64-linux-gnu- DEBIAN_ARCH=arm64 ;;
	*)		die "there is no guest called $1." ;;
	esac
	# x86 boots its bzImage: its vmlinux starts through PVH, which fails with KASAN in 6.12.
	IMAGE=vmlinux
	[ "$ARCH" != x86_64 ] || IMAGE=arch/x86/boot/bzImage
	[ "$ARCH" != arm64 ] || IMAGE=arch/arm64/boot/Image
}

# make_part NAME DESCRIPTION FUNCTION INPUT...
#
# Has FUNCTION fill the empty folder build/guest/NAME, its working directory,
# unless that was last done with input files of the same content.
make_part() {
	local dir=$GUEST/$1 checksum

	checksum=$(cat "${@:4}" | sha1sum)
	[ "$checksum" != "$(cat "$dir/made-from" 2>/dev/null)" ] || return 0
	rm -rf "$dir"
	mkdir -p "$dir"
	strict_step "guest-$1" "$2" "$dir" "$3"
	echo "$checksum" >"$dir/made-from"
}

# strict_step NAME DESCRIPTION DIR FUNCTION
#
# Like step, but FUNCTION runs in DIR under "set -e". step tests its command's
# status, which turns "set -e" off inside a function.
strict_step() {
	local log=$BUILD/log/$1.log

	mkdir -p "$BUILD/log"
	echo "$2 (${log#"$TOP"/})" >&2
	set +e
	(set -e; cd "$3"; "$4") >"$log" 2>&1 </dev/null
	local status=$?
	set -e
	[ $status -eq 0 ] || die_with_log "$2" "$log"
}

# copy_scripts DIR FILE...: copy the files and scripts/lib.sh to DIR, with their paths, for a guest
copy_scripts() {
	mkdir -p "$1"
	cp --parents scripts/lib.sh "${@:2}" "$1"
}
