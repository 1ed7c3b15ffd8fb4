#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# memory.sh [SECONDS]: the resident memory of perf record and its tracer, over a
# long run and over 10,000 short-lived threads.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
gcc -O1 -pthread -o "$scratch/subject" tools/perf/tests/shell/lib/swbranch_subject.c

# follow TITLE ROUNDS MODE ARGUMENT: the peaks so far, after each of the rounds
follow() {
	printf '%s, MB in perf + tracer:' "$1"
	# shellcheck disable=SC2016
	"$BUILD/perf" record -q -B -N --branch-source=sw -j any,u -o /dev/null -- sh -c '
		for _ in $(seq "$0"); do
			"$@" >/dev/null
			for pid in $PPID $(pgrep -P $PPID branch-tracer); do
				grep VmHWM "/proc/$pid/status"
			done
		done' "$2" "$scratch/subject" "${@:3}" |
		awk '{ printf "%s%.0f", NR % 2 ? "  " : "+", $2 / 1024 } END { print "" }'
}

follow "After each 2,000 threads" 5 churn 2000
follow "After each fifth of ${1:-600} s" 5 spin $((${1:-600} * 200))
