#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# reading-large.sh [million_edges] [state_machines] [source_lines]
#
# How fast perf reads recordings of large programs: a million distinct edges,
# state machines of growing size, and CPython with its debug information.

# shellcheck source=scripts/bench/reading-lib.sh
. "$(dirname "$0")/reading-lib.sh"

bench=$TOP/scripts/bench
# Entries in perf.data.callgraph_and_branch-3.8, and how many copies make three million.
MANY_ENTRIES=29696 COPIES=100

views=("sites -i million.data" "edges -i million.data" "diff million.data million.data")

million_edges() {
	local edges view used report top

	edges=$("$bench/distinct.py" million million.data $((MANY_ENTRIES * COPIES)))
	heading "$edges distinct edges" File Stock Ours Ratio Floor
	faster 3 million.data report -b --stdio

	heading "Heap, in bytes an edge" File "M edges" "MB" Bytes Limit
	for view in "${views[@]}"; do
		# shellcheck disable=SC2086
		used=$(heap "$perf" branch $view)
		# diff holds two recordings.
		at_most 300 "branch ${view%% *}" million.data \
			"$(awk "BEGIN { print $edges * $(grep -o million <<<"$view" | wc -l) / 1e6 }")" \
			"$(awk "BEGIN { print $used * 2^20 / 1e6 }")"
	done

	has_corpus "Against report -b" || return 0
	"$corpus/inflate" "$corpus/perf.data.callgraph_and_branch-3.8" many.data $COPIES
	"$corpus/inflate" "$corpus/perf.data.callgraph_and_branch-3.8" twice.data $((2 * COPIES))
	heading "Against report -b on as many entries of many.data" File report Ours Ratio Limit
	for view in "${views[@]}"; do
		[[ $view = diff* ]] && report=twice.data || report=many.data
		report=$(seconds 5 "$perf" report -b --stdio -i "$report")
		for top in "" "--top 20"; do
			# shellcheck disable=SC2086
			at_most 5 "branch ${view%% *} $top" million.data "$report" \
				"$(seconds 2 "$perf" branch $view $top)"
		done
	done
}

# Doubling the states doubles the time if finding loops is linear, and quadruples it if quadratic.
state_machines() {
	local states half ours

	heading "Against half as many states" States Half Ours Ratio Limit
	for states in 1250 2500 5000 10000 20000; do
		"$bench/states.py" "machine$states" states.data $states
		ours=$(seconds 5 "$perf" branch loops -i states.data)
		[ -z "${half-}" ] || at_most 2.5 "branch loops" $states "$half" "$ours"
		half=$ours
	done
}

source_lines() {
	local release ours

	seq 20 | "$perf" record -q -j any,u -F 8000 -o python.data \
		"$TOP/build/python/usr/bin/python3.11d" -I "$bench/workloads/work.py" >/dev/null
	release=$(seconds 1 "$TOP/build/perf-release" branch -i python.data)
	ours=$(seconds 3 "$perf" branch -i python.data)
	heading "CPython with debug information" File Release Ours Ratio Floor
	at_least 10 branch python.data "$release" "$ours"
}

[ $# -gt 0 ] || set -- million_edges state_machines source_lines
for part; do
	"$part"
done
