#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Tests of "make guest" itself, as TAP.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/../../guest/lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

POWER=(CPU=power8 PERF=0)
X86=(CPU=x86_64 DEBUG=1 PERF=0)
BIG=(CPU=power9 ENDIAN=big DEBUG=1)

# prints EXPECTED SETTING...
prints() {
	local output

	output=$(make guest "${@:2}")
	[ "$output" = "$1" ]
}

# shellcheck disable=SC2016
command_arrives_as_typed() {
	prints $'a  b\n$HOME /root\n3 "#; \\ %\n0 /work' "${POWER[@]}" CMD='x="a  b"; echo "$x"
		echo '\''$HOME'\'' ${HOME}
		echo $((1 + 2)) "\"#; \\ %"
		echo $(id -u) $(shell() { pwd; }; shell)'
}

streams_and_status() {
	local status=0

	scripts/guest/run.sh "$@" CMD='echo out; echo err >/dev/stderr; sleep 1000 & exit 42' \
		>"$SCRATCH/out" 2>"$SCRATCH/err" || status=$?
	[ $status -eq 42 ]
	[ "$(cat "$SCRATCH/out")" = out ]
	[ "$(cat "$SCRATCH/err")" = err ]
}

merged_output_keeps_its_order() {
	# shellcheck disable=SC2016
	make guest "${POWER[@]}" CMD='for i in $(seq 200); do echo $i >&$((i % 2 + 1)); done' \
		>"$SCRATCH/out" 2>&1
	seq 200 | cmp - "$SCRATCH/out"
}

files_come_back() {
	local dir

	dir=$(mktemp -d "$SCRATCH/a, b.XXX")
	head -c 8000001 /dev/urandom >"$dir/in"
	echo old | tee "$dir/edited" >"$dir/kept"
	touch -d 2001-01-01 "$dir/kept"
	scripts/guest/run.sh "$@" DIR="$dir" CMD='mkdir -p "new dir/empty"; cp in "new dir/-out"
		chmod 750 "new dir/-out"; ln -s in link; : >nothing; echo new >edited
		cat kept in; false' >"$SCRATCH/out" && return 1
	cmp "$dir/in" "$dir/new dir/-out"
	cat "$dir/kept" "$dir/in" | cmp - "$SCRATCH/out"
	[ "$(stat -c %a "$dir/new dir/-out")" = 750 ]
	[ -d "$dir/new dir/empty" ]
	[ -f "$dir/nothing" ]
	[ "$(readlink "$dir/link")" = in ]
	[ "$(cat "$dir/edited")" = new ]
	[ "$(date -r "$dir/kept" +%Y)" = 2001 ]
}

# Calls are the one filter that the stock driver has everywhere.
bhrb_records() {
	make guest CPU="$1" CMD="grep -q '^cpu.*${1^^}' /proc/cpuinfo &&
		perf record -q -e instructions:u -c 10007 -j any_call -- perf test -w brstack 20000 &&
		perf script -F brstacksym" >"$SCRATCH/out"
	grep -q 'brstack_foo+0x[0-9a-f]*/brstack_bar+' "$SCRATCH/out"
}

# Two runs take the same guest time, to 1%. Not exactly: the host decides when output is read.
# shellcheck disable=SC2016
runs_repeat() {
	local work='t=$(date +%s%N); for i in {1..20000}; do :; done; echo $(($(date +%s%N) - t))'
	local first second

	first=$(make guest "${POWER[@]}" CMD="$work")
	second=$(make guest "${POWER[@]}" CMD="$work")
	((first > 0 && 100 * first > 99 * second && 100 * second > 99 * first))
}

# shellcheck disable=SC2016
debug_kernel() {
	prints "$1" "${@:2}" CONSOLE="$SCRATCH/console" \
		CMD='read -r arch </proc/sys/kernel/arch; [ -e /proc/lockdep ] && echo "$arch"'
	grep -qi 'KernelAddressSanitizer initialized\|KASAN init done' "$SCRATCH/console"
}

# guard TEXT SETTING...: the run fails with TEXT, and shows the console
guard() {
	local status=0

	scripts/guest/run.sh "${@:2}" 2>"$SCRATCH/err" || status=$?
	[ $status -eq 125 ]
	grep -q "^error: .*$1" "$SCRATCH/err"
	grep -q "^The end of the guest's console" "$SCRATCH/err"
}

flattens_ktap() {
	awk -v prefix=p: -f "$HARNESS/ktap-to-tap.awk" >"$SCRATCH/out" <<-EOF && return 1
		KTAP version 1
		    # Subtest: one
		    ok 1 good
		        # Subtest: table
		        ok 1 row
		    ok 2 table
		    ok 3 absent # SKIP why
		    not ok 4 bad
		not ok 1 one
		    # Subtest: two
		not ok 2 two
	EOF
	diff "$SCRATCH/out" - <<-EOF
		ok p: one.good
		ok p: one.table
		ok p: one.absent # SKIP why
		not ok p: one.bad
		not ok p: two
	EOF
}

refused() {
	check "guest refuses $1" fails_with "$2" make guest "${@:3}"
}

refused "a missing CPU" "needs a CPU" CMD=true
refused "a missing command" "needs a CPU and a command" CPU=power8 CMD=' '
refused "an unknown CPU" "CPU=power7 is not power8," CPU=power7 CMD=true
refused "a missing folder" "is not a folder" CPU=power8 DIR="$SCRATCH/none" CMD=true
refused "a big-endian x86" "needs a POWER CPU" CPU=x86_64 ENDIAN=big CMD=true
refused "large pages on POWER" "needs an arm64 CPU" CPU=power8 PAGES=64 CMD=true
refused "too many CPUs" "from 1 to 4" CPU=power8 SMP=5 CMD=true
mkdir "$SCRATCH/large"
truncate -s 300M "$SCRATCH/large/file"
refused "a folder too large" "more than 256 MB" CPU=power8 DIR="$SCRATCH/large" CMD=true
check "guest flattens KUnit's results" flattens_ktap

# Build the guests first, since check would hide the progress.
scripts/guest/run.sh CPU=power8 CMD=:
scripts/guest/run.sh "${X86[@]}" CMD=:
scripts/guest/run.sh "${BIG[@]}" CMD=:

check "guest gets its command as typed" command_arrives_as_typed
check "guest keeps the order of merged output" merged_output_keeps_its_order
check "guest times the same work alike, within 1%" runs_repeat
for cpu in power8 power9 power10; do
	check "guest $cpu records calls, with symbols" bhrb_records $cpu
done
check "guest power8 returns streams and status" streams_and_status "${POWER[@]}"
check "guest x86_64 returns streams and status" streams_and_status "${X86[@]}"
check "guest power8 returns new and changed files" files_come_back "${POWER[@]}"
check "guest x86_64 returns new and changed files" files_come_back "${X86[@]}"
check "guest power8 has two CPUs" prints 2 "${POWER[@]}" SMP=2 CMD=nproc
check "guest x86_64 has two CPUs" prints 2 "${X86[@]}" SMP=2 CMD=nproc
check "guest takes kernel arguments" prints 1 "${POWER[@]}" APPEND='a.b=c d.e' \
	CMD='grep -c "a.b=c d.e" /proc/cmdline'
check "guest x86_64 has KASAN and lockdep" debug_kernel x86_64 "${X86[@]}"
check "guest power9 is big-endian, with KASAN and lockdep" debug_kernel ppc64 "${BIG[@]}"

check "guest fails on a hang" guard hung "${POWER[@]}" TIMEOUT=3 CMD='while :; do :; done'
check "guest fails on a panic" guard "Kernel panic" "${POWER[@]}" CMD='echo c >/proc/sysrq-trigger'
check "guest fails if it stops early" guard "stopped before" "${POWER[@]}" \
	CMD='echo b >/proc/sysrq-trigger'
for report in "WARNING: CPU: 0 PID: 1" "BUG: KASAN: use-after-free"; do
	check "guest fails on $report" guard "$report" "${POWER[@]}" CMD="echo '$report' >/dev/kmsg"
done
