#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The POWER driver beside the stock kernel's: what each accepts, and that the
# selftests can tell them apart.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

# on_both CPU NAME VARIABLE=VALUE...: run the guest on the stock kernel and on ours.
# The output goes to $SCRATCH/NAME.stock and NAME.ours.
on_both() {
	local guest=(scripts/guest/run.sh CPU="$1" TIMEOUT=1800 "${@:3}") stock

	"${guest[@]}" STOCK=1 CONSOLE="$BUILD/log/console-stock.log" >"$SCRATCH/$2.stock" &
	stock=$!
	"${guest[@]}" >"$SCRATCH/$2.ours"
	wait $stock
}

# The lines of requests.c, less the one exception that the manual lists: on POWER10,
# "k" without "u" for an event that does not count the kernel alone.
less_exceptions() {
	awk -v cpu="$1" '!(cpu == "power10" && $2 % 4 == 2 && $1 % 4 != 2)'
}

# Print, as requests.c does, each filter with a bit other than u, k and hv, and with
# none of abort_tx, in_tx, no_tx, stack and counter (0x80b80), which are refused.
what_the_manual_accepts() {
	python3 -c 'for levels in range(8):
		for words in range(8, 1 << 20):
			if not words & 0x80b80:
				print(levels, words)' | less_exceptions "$1"
}

requests_are_kept() {
	mkdir -p "$SCRATCH/requests"
	powerpc64le-linux-gnu-gcc -O2 -Wall -Werror -static -I"$TREE" scripts/test/power/requests.c \
		-o "$SCRATCH/requests/requests"
	on_both "$1" requests PERF=0 DIR="$SCRATCH/requests" CMD=./requests

	[ "$(wc -l <"$SCRATCH/requests.stock")" -ge 128 ]
	less_exceptions "$1" <"$SCRATCH/requests.stock" | grep -vxFf "$SCRATCH/requests.ours" &&
		return 1
	cmp <(what_the_manual_accepts "$1") "$SCRATCH/requests.ours"
}

# Runs in the guest. Prints each set of options with which "perf record -b" succeeds.
try_perf() {
	local options

	for options in '' -e\ cycles:{u,k,h,uk,uh,kh,ukh,p,ppp,H,G,D} '-e cycles:u,cycles:k' \
		       '-e {cycles:u,instructions:k}' '-e {cycles,instructions}:S' \
		       '-e branch-misses:k' '-e r1001e:h' '-e cpu/cpu-cycles,branch_type=any_call/k' \
		       --all-user --all-kernel '-a -e cycles:k' '-g -e cycles:k'; do
		# shellcheck disable=SC2086
		! perf record -B -N -b -c 1000003 $options sh -c ': | :' &>/dev/null || echo "$options"
	done
}

perf_events_are_kept() {
	on_both "$1" perf CMD="$(declare -f try_perf); try_perf"
	grep -qx -- '-e cycles:h' "$SCRATCH/perf.stock"
	! grep -vxFf "$SCRATCH/perf.ours" "$SCRATCH/perf.stock"
}

# each_selftest_fails CPU: each selftest fails on the stock kernel, even with a BHRB of 4 entries
each_selftest_fails() {
	local test

	BHRB_DEPTH=4 scripts/test/power/selftests.sh le CPU="$1" STOCK=1 >"$SCRATCH/results"
	grep -c '^not ok' "$SCRATCH/results"
	for test in kinds privilege sharing text; do
		grep -q "^not ok.* bhrb_${test}_test: " "$SCRATCH/results"
	done
}

# With an empty buffer, only the tests of refusals and of MMCRA may pass.
no_test_is_vacuous() {
	BHRB_DEPTH=0 scripts/test/power/selftests.sh le CPU=power9 TIMEOUT=1800 >"$SCRATCH/results"
	[ "$(grep -c '^not ok' "$SCRATCH/results")" -ge 50 ]
	! grep '^ok' "$SCRATCH/results" | grep -vE 'is refused$|leaves no filter behind$|# SKIP'
}

scripts/guest/run.sh CPU=power8 STOCK=1 CMD=:
for cpu in power8 power9 power10; do
	check "$cpu accepts the requests that stock does, and the manual's" requests_are_kept $cpu
	check "$cpu accepts the events of perf record -b that stock does" perf_events_are_kept $cpu
	check "on $cpu each selftest fails on the stock kernel" each_selftest_fails $cpu
done
check "no selftest passes on a buffer that is always empty" no_test_is_vacuous
