#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# check-series.sh [FIRST [LAST]]: at each patch that "make series" last wrote, or at those
# numbers, build what it touches. Warnings are errors, and the kernel's new files also
# get W=1 and sparse. Each source file must be built by the patch that adds it.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/../build/tree-lib.sh"
# shellcheck source=scripts/test/kernel-lint.sh
. scripts/test/kernel-lint.sh

check=$BUILD/linux-check
mapfile -t commits < <(tree_git rev-list --reverse refs/brstack/needed..refs/brstack/series)
started=$BUILD/obj/check-started

KUNIT="KUNIT RUNTIME_TESTING_MENU PERF_BRANCH_FILTER_KUNIT_TEST"
POWERPC="PPC64 PPC_BOOK3S_64 PERF_EVENTS $KUNIT PPC_INSN_BRANCH_KUNIT_TEST PPC_BHRB_KUNIT_TEST"
X86="64BIT PCI X86_LOCAL_APIC CPU_SUP_INTEL CPU_SUP_AMD PERF_EVENTS_AMD_BRS $KUNIT
     PERF_EVENTS_X86_BRANCH_KUNIT_TEST"
ARM64="PERF_EVENTS $KUNIT ARM64_INSN_BRANCH_KUNIT_TEST"

# Only the files that differ are written, so the builds stay incremental.
check_out() {
	GIT_INDEX_FILE=$check/.index tree_git --work-tree="$check" read-tree "$@"
}

# touched PATTERN [GIT_OPTION...]: the files of $commit that match
touched() {
	tree_git diff-tree -r --name-only --no-commit-id "${@:2}" "$commit" | grep -E "$1"
}

# kernel ARCH CROSS OPTIONS [DRIVER_FOLDER]
kernel() {
	local TREE=$check ARCH=$1 CROSS=$2 options='' option
	local -a new

	# An option exists only from the patch that adds it.
	for option in $3; do
		! grep -qsx "\(menu\)\?config $option" "$check/arch/$1"/{,events/}Kconfig* \
			"$check"/{init/Kconfig,lib/Kconfig.debug,lib/kunit/Kconfig} &&
			[[ $option = *_TEST ]] || options+=" $option"
	done
	mapfile -t new < <(grep -E "^(kernel|arch/$1)/" <<<"$added" | grep -v /tests/ | sed 's/c$/o/')

	compile "check-$1" "$options" "${@:4}" kernel/events/ "arch/$1/lib/" &&
		{ [ ${#new[@]} -eq 0 ] || check_new_files "check-$1" "$options" "${new[@]}"; }
}

selftests() {
	local out=$BUILD/obj/check-selftests tests=$check/tools/testing/selftests
	local make=(make -j"$JOBS" OUTPUT="$out" KHDR_INCLUDES="-isystem $out/include")
	local power=("${make[@]}" CROSS_COMPILE=powerpc64le-linux-gnu- GIT_VERSION=brstack -C)
	local file

	rm -rf "$out"
	install -D -m 644 "$check/include/uapi/linux/perf_event.h" "$out/include/linux/perf_event.h"
	for file in $(touched '/sampling_tests/.*_test\.c$'); do
		"${power[@]}" "$check/${file%/*}" "$out/$(basename "$file" .c)" || return
	done
	[ ! -d "$tests/powerpc/pmu/bhrb" ] || "${power[@]}" "$tests/powerpc/pmu/bhrb" || return
	[ ! -e "$tests/branch_stack/Makefile" ] || "${make[@]}" -C "$tests/branch_stack"
}

# Unoptimised, to build sooner.
perf() {
	scripts/build/perf.sh "$1" linux-check DEBUG=1 NO_JEVENTS=1 "${@:2}"
}

perf_for_arm64() {
	local root=$TOP/build/guest/root-arm64

	scripts/guest/root.sh arm64 &&
		perf perf-check-arm64 ARCH=arm64 CROSS_COMPILE=aarch64-linux-gnu- NO_AUXTRACE=1 \
		NO_LIBTRACEEVENT=1 NO_SLANG=1 LDFLAGS="-L$root/lib -Wl,-rpath-link,$root/lib" \
		EXTRA_CFLAGS="-g0 -O0 -isystem $root/include -isystem $root/include/aarch64-linux-gnu"
}

# The sources and headers that the compiler has read for this patch, by its own account.
compiled() {
	local out from

	for out in "$BUILD"/obj/{lint-check-,perf-check}*; do
		[[ $out = */perf-check* ]] && from=$check/tools/perf || from=$out
		find "$out" -name '.*.o.cmd' -newer "$started" -exec cat {} + 2>/dev/null |
			grep -oE '[^ :]+\.[chS]\b' | sort -u |
			env -C "$from" xargs -r realpath -m --relative-to="$check" 2>/dev/null
	done
}

# Tests that compile their own programs, and makefiles that leave no account, name the file.
is_named() {
	local name=${1##*/}

	[[ $1 =~ ^tools/(perf/tests/shell|testing/selftests|build/feature)/ ]] &&
		tree_git grep -qwF "${name%.c}" "$commit" -- "${BASH_REMATCH[0]}" ":!$1"
}

all_is_built() {
	local file status=0

	for file in $(touched '\.[chS]$' --diff-filter=A | grep -vxFf <(compiled)); do
		is_named "$file" || { echo "error: nothing builds $file yet"; status=1; }
	done
	return $status
}

build_touched() {
	local added

	added=$(touched '^(kernel|arch)/.*\.c$' --diff-filter=A) || :
	if touched '^(arch/powerpc|include|init|kernel|lib)/'; then
		kernel powerpc powerpc64-linux-gnu- "$POWERPC" arch/powerpc/perf/ || return
	fi
	if touched '^(arch/x86|include|init|kernel|lib)/'; then
		kernel x86 x86_64-linux-gnu- "$X86" arch/x86/events/ || return
	fi
	if touched '^arch/arm64/'; then
		kernel arm64 aarch64-linux-gnu- "$ARM64" || return
	fi
	if touched '^tools/testing/.*(\.[chS]|Makefile)$'; then
		selftests || return
	fi
	if touched '^tools/(arch|build|include|kernel|perf)/' | grep -vE '/(Documentation|shell)/'; then
		perf perf-check EXTRA_CFLAGS='-g0 -O0' || return
	fi
	if touched '^tools/perf/arch/arm64/'; then
		perf_for_arm64 || return
	fi
	all_is_built
}

scripts/build/unpack.sh linux-check
if [ ! -e "$check/.index" ]; then
	check_out base
	GIT_INDEX_FILE=$check/.index tree_git --work-tree="$check" update-index -q --refresh
fi
mkdir -p "$BUILD/obj"
check_out -u --reset "${commits[${1:-1} - 1]}^"
for number in $(seq "${1:-1}" "${2:-${#commits[@]}}"); do
	commit=${commits[number - 1]}
	touch "$started"
	check_out -u --reset "$commit"
	step check-series "$number/${#commits[@]} $(tree_git log -1 --format=%s "$commit")" \
		build_touched
done
echo "Every patch builds"
