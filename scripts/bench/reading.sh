#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How fast perf reads ten million branches, against the unpatched perf, and how
# time and heap grow at a hundred million. That takes 3 GB of memory and of $TMPDIR.

# shellcheck source=scripts/bench/reading-lib.sh
. "$(dirname "$0")/reading-lib.sh"

has_corpus Reading || exit 0

# against_release FILE ARGUMENT...: time the first release and ours in turns, as speed drifts
against_release() {
	local turn

	for turn in 1 2 3 4 5 6 7; do
		seconds 1 "$TOP/build/perf-release" "${@:2}" -i "$1" >"release.$turn"
		seconds 1 "$perf" "${@:2}" -i "$1" >"ours.$turn"
	done
	at_least 1 "${*:2}" "$1" "$(sort -n release.? | sed -n 1p)" "$(sort -n ours.? | sed -n 1p)"
}

# against_reading FILE VIEW: time "perf branch VIEW" against a cat of the file
against_reading() {
	local read ours

	read=$(seconds 5 cat "$1")
	ours=$(seconds 5 "$perf" branch "$2" -i "$1")
	at_most 15 "branch $2" "$1" "$read" "$ours"
}

"$corpus/inflate" "$corpus/test.lbr" few.data 68
"$corpus/inflate" "$corpus/perf.data.callgraph_and_branch-3.8" many.data 337

cc -O2 -g -o odds "$TOP/tools/perf/tests/shell/lib/branch_odds.c"
"$perf" record -q -j any,u -o odds.data ./odds 20000000 >/dev/null
entries=$("$perf" script -F brstack -i odds.data | wc -w)
"$corpus/inflate" odds.data own.data $((10000000 / entries + 1))

heading "Ten million entries" File Stock Ours Ratio Floor
faster 20 few.data report -b --stdio
faster 20 many.data report -b --stdio
faster 20 own.data report -b --stdio -s srcline_from,srcline_to
faster 5 few.data script -F brstack
faster 5 many.data script -F brstack
# What BOLT and llvm-profgen ask for.
faster 8 few.data script -F pid,ip,brstack
faster 8 few.data script -F ip,brstack --show-mmap-events

heading "Against the first release" File Release Ours Ratio Floor
for file in few.data many.data; do
	for command in "report -b --stdio" "branch sites"; do
		# shellcheck disable=SC2086
		against_release "$file" $command
	done
done

heading "Against reading the file" File cat Ours Ratio Limit
for file in few.data many.data own.data; do
	against_reading $file sites
done
against_reading own.data paths

rm many.data own.data
"$corpus/inflate" "$corpus/test.lbr" large.data 680
printf '\n%-30s %21s %21s\n' "few.data, and ten times as much" Seconds "Heap, MB"
for command in "report -b --stdio" "script -F brstack" "branch sites"; do
	# shellcheck disable=SC2086
	printf '%-31s %10s %10s %10s %10s\n' "$command" \
		"$(seconds 3 "$perf" $command -i few.data)" "$(seconds 2 "$perf" $command -i large.data)" \
		"$(heap "$perf" $command -i few.data)" "$(heap "$perf" $command -i large.data)"
done
