#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# build.sh [le|be|be32]: build the BHRB selftests, static, in build/power/NAME.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"

name=${1:-le}
out=$BUILD/power/$name
pmu=$TREE/tools/testing/selftests/powerpc/pmu

case $name in
le)	cross=powerpc64le-linux-gnu- flags= ;;
be)	cross=powerpc64-linux-gnu- flags= ;;
be32)	cross=powerpc64-linux-gnu- flags=-m32 ;;
*)	die "there is no build called $name: it is le, be or be32." ;;
esac

selftests() {
	make -j"$JOBS" OUTPUT="$out" CROSS_COMPILE="$cross" GIT_VERSION=brstack \
		USERCFLAGS="$flags" USERLDFLAGS=-static -C "$@"
}

build() {
	local -a existing

	selftests "$pmu/bhrb" || return
	[ "$name" = le ] || return 0
	mapfile -t existing < <(find "$pmu/sampling_tests" -name '*bhrb*.c' -printf "$out/%f\n")
	selftests "$pmu/sampling_tests" "${existing[@]%.c}"
}

mkdir -p "$out"
step "selftests-$name" "Building the $name BHRB selftests" build
