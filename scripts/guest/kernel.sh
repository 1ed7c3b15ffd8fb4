#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# kernel.sh TARGET[-16k|-64k][-debug][-stock]: build that guest's kernel in build/obj/linux-NAME.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/lib.sh"

name=$1
out=$BUILD/obj/linux-$name
source=$TREE
[[ $name != *-stock ]] || source=$BUILD/linux-stock
select_target "$name"

fragments=("$HARNESS"/config/{common,"$ARCH"}/*.config)
[ "$ARCH" != powerpc ] || fragments+=("$HARNESS/config/$ENDIAN-endian.config")
[ "$ARCH" = powerpc ] || fragments+=("$HARNESS/config/software-source.config")
[[ $name != *-debug* ]] || fragments+=("$HARNESS/config/debug.config")
wanted=$(list "${fragments[@]}")
[[ ! $name =~ -([0-9]+)k ]] || wanted+=$'\n'CONFIG_ARM64_${BASH_REMATCH[1]}K_PAGES=y
# Mainline has renamed CONFIG_PROC_SYSCTL.
[ -z "$PORT" ] || wanted=${wanted/PROC_SYSCTL/SYSCTL}

# A fixed banner keeps the kernel, and so each run, the same from build to build.
kbuild=(make -C "$source" O="$out" -j"$JOBS" ARCH="$ARCH" CROSS_COMPILE="$CROSS"
	KBUILD_BUILD_TIMESTAMP=2025-01-01 KBUILD_BUILD_VERSION=1 KBUILD_BUILD_USER=brstack
	KBUILD_BUILD_HOST=guest LOCALVERSION=)

# changed PATTERN: since the last build, the options or a source file of that name have changed
changed() {
	[ ! -e "$out/built" ] || [ "$wanted" != "$(cat "$out/built")" ] ||
		[ -n "$(find "$source"/* \( -path "$source/tools" -o -name Documentation \) -prune -o \
			-type f -name "$1" -newer "$out/built" -print -quit)" ]
}

build_kernel() {
	local dropped

	if changed 'Kconfig*'; then
		"${kbuild[@]}" KCONFIG_ALLCONFIG="$out/building" allnoconfig || return
	fi
	# Fail if kconfig dropped a wanted option, except in the stock kernel, which lacks ours.
	if dropped=$(grep -vxFf "$out/.config" "$out/building") && [[ $name != *-stock ]]; then
		printf 'Unknown, or lacking what they depend on:\n%s\n' "$dropped"
		return 1
	fi
	"${kbuild[@]}" "${IMAGE##*/}"
}

# Skip make if nothing changed: it takes several seconds to find that out itself.
[ ! -e "$out/$IMAGE" ] || changed '*' || exit 0

mkdir -p "$out"
echo "$wanted" >"$out/building"
step "linux-$name" "Building the $name kernel" build_kernel
mv "$out/building" "$out/built"
