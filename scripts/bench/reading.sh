#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# How fast perf reads ten million branches, against the unpatched perf, and how
# time and heap grow at a hundred million. That takes 3 GB of memory and of $TMPDIR.
#
# A time is the least of several runs, in seconds of CPU, with output to /dev/null.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

corpus=${BRANCH_CORPUS:-$TOP/../shared/corpus}
if [ ! -x "$corpus/inflate" ]; then
	echo "Reading: not measured. BRANCH_CORPUS must name a folder with test.lbr," \
		"perf.data.callgraph_and_branch-3.8 and inflate, and $corpus is not one."
	exit 0
fi
corpus=$(realpath "$corpus")

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export PERF_CONFIG=$scratch/config DEBUGINFOD_URLS=
printf '[buildid]\n\tdir = %s\n' "$scratch/debug" >"$PERF_CONFIG"
perf=$BUILD/perf

# seconds RUNS COMMAND...
seconds() {
	local TIMEFORMAT='%3U %3S' run

	for ((run = 0; run < $1; run++)); do
		{ time "${@:2}" >/dev/null 2>errors; } 2>&1 || die "${*:2} failed:" "$(tail errors)"
	done | awk 'NR == 1 || $1 + $2 < least { least = $1 + $2 } END { print least }'
}

# heap COMMAND...: the most anonymous memory that it was seen to hold, in MB
heap() {
	local pid

	"$@" >/dev/null 2>&1 &
	pid=$!
	while grep -s RssAnon "/proc/$pid/status"; do
		sleep 0.005
	done | awk '$2 > most { most = $2 } END { printf "%.1f", most / 1024 }'
	wait $pid
}

# faster FLOOR FILE ARGUMENT...
faster() {
	local stock ours

	stock=$(seconds 1 "$BUILD/perf-stock" "${@:3}" -i "$2")
	ours=$(seconds 5 "$perf" "${@:3}" -i "$2")
	awk -v what="${*:3}" -v file="$2" -v floor="$1" -v stock="$stock" -v ours="$ours" 'BEGIN {
		printf "%-50s %-10s %7.2f %7.2f %6.1f %6s\n", what, file, stock, ours, stock / ours,
			floor (floor != "-" && stock / ours < floor ? " MISSED" : "") }'
}

# against_reading FILE VIEW
against_reading() {
	local read ours

	read=$(seconds 5 cat "$1")
	ours=$(seconds 5 "$perf" branch "$2" -i "$1")
	awk -v what="branch $2" -v file="$1" -v read="$read" -v ours="$ours" 'BEGIN {
		printf "%-50s %-10s %7.3f %7.2f %6.1f %6s\n", what, file, read, ours, ours / read,
			15 (ours / read > 15 ? " MISSED" : "") }'
}

heading() {
	printf '\n%-50s %-10s %7s %7s %6s %6s\n' "$@"
}

"$corpus/inflate" "$corpus/test.lbr" few.data 68
"$corpus/inflate" "$corpus/perf.data.callgraph_and_branch-3.8" many.data 337

cc -O2 -g -o odds "$TOP/tools/perf/tests/shell/lib/branch_odds.c"
"$perf" record -q -j any,u -o odds.data ./odds 20000000 >/dev/null
entries=$("$perf" script -F brstack -i odds.data | wc -w)
"$corpus/inflate" odds.data own.data $((10000000 / entries + 1))

heading "Ten million entries" File Stock Ours Ratio Floor
faster 12 few.data report -b --stdio
faster 5 many.data report -b --stdio
faster 10 own.data report -b --stdio -s srcline_from,srcline_to
faster 5 few.data script -F brstack
faster 5 many.data script -F brstack
# What BOLT and llvm-profgen ask for.
faster 5 few.data script -F pid,ip,brstack
faster 5 few.data script -F ip,brstack --show-mmap-events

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
