#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# test-upstream.sh [RUNS]: Linux's own test_brstack.sh, which skips on a machine
# without branch hardware, passes that many times in a row.

# shellcheck source=scripts/tree-lib.sh
. "$(dirname "$0")/tree-lib.sh"
# shellcheck source=scripts/tap.sh
. scripts/tap.sh

runs=${1:-50}
shell=tools/perf/tests/shell

export PATH=$BUILD:$PATH PERF_CONFIG=$SCRATCH/config
printf '[buildid]\n\tdir = %s\n' "$SCRATCH/debug" >"$PERF_CONFIG"
tree_git archive base $shell | tar -x -C "$SCRATCH"
cd "$SCRATCH"

# passes SCRIPT RUNS
passes() {
	local run

	for ((run = 0; run < $2; run++)); do
		bash "$1" | tee out
		[ "$(grep -cF 'filtering [Passed]' out)" -eq 7 ]
	done
}

check "test_brstack.sh passes unchanged, $runs times" passes $shell/test_brstack.sh "$runs"
check "test_brstack.sh passes with its filter check repaired, $runs times" \
	passes "$TREE/$shell/test_brstack.sh" "$runs"
