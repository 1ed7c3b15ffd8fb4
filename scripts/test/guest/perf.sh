#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Tests of our perf on our kernels, as TAP.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/../../guest/lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

X86=(CPU=x86_64 DEBUG=1)
AS_USER='setpriv --reuid=nobody --regid=nogroup --clear-groups env HOME=/tmp'

# upstream_test_passes CPU SKIPS: all seven filters pass, and SKIPS parts are skipped
upstream_test_passes() {
	scripts/guest/run.sh CPU="$1" CMD="grep -q '^cpu.*${1^^}' /proc/cpuinfo &&
		/usr/bin/tests/shell/test_brstack.sh" | tee "$SCRATCH/out"
	grep -qF 'user branch stack sampling [Passed]' "$SCRATCH/out"
	grep -qF 'syscalls [Skipped: the BHRB does not record system calls]' "$SCRATCH/out"
	[ "$(grep -cF 'filtering [Passed]' "$SCRATCH/out")" -eq 7 ]
	[ "$(grep -cF '[Skipped' "$SCRATCH/out")" -eq "$2" ]
}

# The expected calls are those in the source of "perf test -w brstack".
software_source_works_under_yama() {
	scripts/guest/run.sh "${X86[@]}" CMD="set -e
		echo 1 >/proc/sys/kernel/yama/ptrace_scope
		$AS_USER perf record -j any_call,u,save_type -- perf test -w brstack
		perf script -f -F brstacksym" | tr -s ' ' '\n' | grep ^brstack_ |
		sed -E 's/\+0x[0-9a-f]+//g' | cut -d/ -f1,2,7 | sort -u >"$SCRATCH/out"
	diff "$SCRATCH/out" - <<-EOF
		brstack_bench/brstack_bar/CALL
		brstack_bench/brstack_foo/CALL
		brstack_bench/brstack_foo/IND_CALL
		brstack_foo/brstack_bar/CALL
	EOF
}

software_source_is_refused_by_yama() {
	mkdir "$SCRATCH/dir"
	fails_with "kernel.yama.ptrace_scope is 3" scripts/guest/run.sh "${X86[@]}" DIR="$SCRATCH/dir" \
		CMD='echo 3 >/proc/sys/kernel/yama/ptrace_scope; perf record -j any,u -- touch ran'
	[ ! -e "$SCRATCH/dir/ran" ]
}

demo_has_nine_reports() {
	make demo-power >"$SCRATCH/out"
	[ "$(grep -c '^\$ perf record' "$SCRATCH/out")" -eq 9 ]
	[ "$(grep -c 'Source Symbol' "$SCRATCH/out")" -eq 9 ]
	grep -E '\] (0x)?0+ ' "$SCRATCH/out" && return 1
	return 0
}

# Record branch_odds.c in the POWER9 guest, and check every view's odds on the host.
known_odds() {
	local dir=$SCRATCH/odds lib=tools/perf/tests/shell/lib

	mkdir -p "$dir/work"
	powerpc64le-linux-gnu-gcc -O1 -g -fno-inline -o "$dir/work/odds" $lib/branch_odds.c
	scripts/guest/run.sh CPU=power9 DIR="$dir/work" \
		CMD='perf record -q -e instructions:u -c 20011 -j any,u ./odds 2000000'
	PATH=$BUILD:$PATH python3 $lib/branch_odds.py "the POWER guest" "$dir/work/perf.data" \
		--symfs "$dir"
}

# Build the guests first, since check would hide the progress.
scripts/guest/run.sh CPU=power8 CMD=:
scripts/guest/run.sh "${X86[@]}" CMD=:

# The skipped parts are system calls, traps (arm64 only) and, on POWER10, kernel branches.
check "test_brstack.sh passes on power8" upstream_test_passes power8 2
check "test_brstack.sh passes on power9" upstream_test_passes power9 2
check "test_brstack.sh passes on power10" upstream_test_passes power10 3
known_odds || echo "not ok every view gives the known odds from the POWER guest"
check "demo-power prints nine reports" demo_has_nine_reports
check "a user records in the x86_64 guest with ptrace_scope 1" software_source_works_under_yama
check "ptrace_scope 3 is named, and the program is not run" software_source_is_refused_by_yama
