#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# build.sh [le|be|be32]: build the BHRB selftests, static, in build/power/NAME.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

name=${1:-le}
out=$BUILD/power/$name
pmu=$TREE/tools/testing/selftests/powerpc/pmu
headers=$BUILD/power/include

case $name in
le)	cross=powerpc64le-linux-gnu- flags= ;;
be)	cross=powerpc64-linux-gnu- flags= ;;
be32)	cross=powerpc64-linux-gnu- flags=-m32 ;;
*)	die "there is no build called $name: it is le, be or be32." ;;
esac

selftests() {
	make -j"$JOBS" OUTPUT="$out" CROSS_COMPILE="$cross" GIT_VERSION=brstack \
		KHDR_INCLUDES="-isystem $headers" USERCFLAGS="$flags" USERLDFLAGS=-static -C "$@"
}

build() {
	local -a existing

	selftests "$pmu/bhrb" || return
	[ "$name" = le ] || return 0
	mapfile -t existing < <(find "$pmu/sampling_tests" -name '*bhrb*.c' -printf "$out/%f\n")
	selftests "$pmu/sampling_tests" "${existing[@]%.c}"
}

# The one header that is newer than the cross compiler's.
install -C -D -m 644 "$TREE/include/uapi/linux/perf_event.h" "$headers/linux/perf_event.h"
mkdir -p "$out"
step "selftests-$name" "Building the $name BHRB selftests" build
