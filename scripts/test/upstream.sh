#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# upstream.sh [RUNS]: Linux's own test_brstack.sh, which skips on a machine
# without branch hardware, passes that many times.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/../build/tree-lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

runs=${1:-50}
shell=tools/perf/tests/shell

export PATH=$BUILD:$PATH PERF_CONFIG=$SCRATCH/config
printf '[buildid]\n\tdir = %s\n' "$SCRATCH/debug" >"$PERF_CONFIG"
tree_git archive base $shell | tar -x -C "$SCRATCH"
cd "$SCRATCH"

# The workload's loop lasts about 5 ms, and on a busy machine no visit may fall in it.
# Then all eight of its branches are missing. Any other failure is a fault.
loop_was_missed() {
	[ "$(grep -c '^ERROR: Branches missing' out)" -eq 8 ] &&
		[ "$(grep -F '[Failed' out)" = 'Testing user branch stack sampling [Failed]' ]
}

# passes SCRIPT RUNS: a run that missed the loop does not count, but few may do so
passes() {
	local passed=0 missed=0

	while ((passed < $2)); do
		if bash "$1" | tee out; then
			passed=$((passed + 1))
		else
			loop_was_missed
			missed=$((missed + 1))
			((missed <= 2 + $2 / 25))
		fi
		[ "$(grep -cF 'filtering [Passed]' out)" -eq 7 ]
	done
	echo "$missed more runs missed the loop"
}

check "test_brstack.sh passes unchanged, $runs times" passes $shell/test_brstack.sh "$runs"
check "test_brstack.sh passes with its filter check repaired, $runs times" \
	passes "$TREE/$shell/test_brstack.sh" "$runs"
