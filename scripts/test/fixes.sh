#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# fixes.sh [TOPIC...]: each topic of fixes builds on the plain kernel, and the shell tests
# that it adds to perf pass there.

# shellcheck source=scripts/build/tree-lib.sh
. "$(dirname "$0")/../build/tree-lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

builds() {
	scripts/build/series.sh "$1"
	scripts/test/check-series.sh
}

# passes TEST
passes() {
	PATH=$BUILD/obj/perf-check:$PATH PERF_CONFIG=$SCRATCH/config "$BUILD/linux-check/$1"
}

printf '[buildid]\n\tdir = %s\n' "$SCRATCH/debug" >"$SCRATCH/config"
for topic in $(topics | grep -- -fixes); do
	[[ $# -eq 0 || " $* " = *" $topic "* ]] || continue
	check "$BASE: each patch of $topic builds, with no other topic" builds "$topic"
	for test in $(tree_git diff --name-only --diff-filter=A base refs/brstack/series -- \
		      ':(glob)tools/perf/tests/shell/*.sh'); do
		check "$BASE: ${test##*/} passes with $topic alone" passes "$test"
	done
done
