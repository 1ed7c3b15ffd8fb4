# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Sourced by the benchmarks of reading recordings. It moves to an empty folder.
#
# A time is the least of several runs, in seconds of CPU, with output to /dev/null.

# shellcheck source=scripts/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../lib.sh"

corpus=$(realpath -m "${BRANCH_CORPUS:-$TOP/../shared/corpus}")
perf=$BUILD/perf

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch" || exit
export PERF_CONFIG=$scratch/config DEBUGINFOD_URLS='' PYTHONDONTWRITEBYTECODE=1
printf '[buildid]\n\tdir = %s\n' "$scratch/debug" >"$PERF_CONFIG"

# has_corpus WHAT: fail if the corpus of recordings is missing, saying that WHAT is not measured
has_corpus() {
	[ ! -x "$corpus/inflate" ] || return 0
	echo "$1: not measured. BRANCH_CORPUS must name a folder with test.lbr," \
		"perf.data.callgraph_and_branch-3.8 and inflate, and $corpus is not one."
	return 1
}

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

heading() {
	printf '\n%-50s %-12s %7s %7s %6s %6s\n' "$@"
}

# at_least FLOOR WHAT FILE THEIRS OURS: a row for how many times as fast ours is
at_least() {
	row "${@:2}" "$1" "$4" "$5" -1
}

# at_most LIMIT WHAT FILE THEIRS OURS: a row for how many times as large ours is
at_most() {
	row "${@:2}" "$1" "$5" "$4" 1
}

# row WHAT FILE THEIRS OURS TARGET DIVIDEND DIVISOR WORSE: the ratio is DIVIDEND / DIVISOR.
# WORSE is 1 if a ratio above TARGET misses it, and -1 if one below does.
row() {
	awk 'BEGIN {
		ratio = ARGV[6] / ARGV[7]
		printf "%-50s %-12s %7.3f %7.3f %6.1f %6s%s\n", ARGV[1], ARGV[2], ARGV[3], ARGV[4],
			ratio, ARGV[5], ((ratio - ARGV[5]) * ARGV[8] > 0 ? " MISSED" : "") }' "$@"
}

# faster FLOOR FILE ARGUMENT...: a row for how many times as fast as the unpatched perf ours is
faster() {
	local stock ours

	stock=$(seconds 1 "$BUILD/perf-stock" "${@:3}" -i "$2")
	ours=$(seconds 5 "$perf" "${@:3}" -i "$2")
	at_least "$1" "${*:3}" "$2" "$stock" "$ours"
}
