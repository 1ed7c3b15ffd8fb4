#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# memory.sh [SECONDS]: the resident memory of perf record, its tracer and its
# engine, over a long run and over 10,000 short-lived threads.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

[[ ${1:-600} =~ ^[1-9][0-9]*$ ]] || die "usage: $0 [SECONDS]"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
gcc -O1 -pthread -o "$scratch/subject" tools/perf/tests/shell/lib/swbranch_subject.c

# family PID: list PID and its descendants. Under Yama the command is a child of the tracer.
family() {
	local child

	echo "$1"
	for child in $(pgrep -P "$1"); do
		family "$child"
	done
}

# The peaks so far of $PERF_PID and its helpers, each summed over the processes of that name.
peaks() {
	family "$PERF_PID" | sed 's|.*|/proc/&/status|' | xargs cat 2>/dev/null | awk '
		$1 == "Name:"	{ name = $2 }
		$1 == "VmHWM:"	{ mb[name] += $2 / 1024 }
		END { printf "  %.0f+%.0f+%.0f", mb["perf"], mb["branch-tracer"], mb["branch-engine"] }'
}
export -f family peaks

# follow TITLE ROUNDS MODE ARGUMENT: record ROUNDS runs of the subject, printing peaks after each
follow() {
	printf '%s, MB in perf + tracer + engine:' "$1"
	# shellcheck disable=SC2016
	(
		export PERF_PID=$BASHPID
		exec "$BUILD/perf" record -q -B -N --branch-source=sw -j any,u -o /dev/null -- \
			bash -c 'for _ in $(seq "$0"); do "$@" >/dev/null; peaks; done' \
			"$2" "$scratch/subject" "${@:3}"
	)
	echo
}

follow "After each 2,000 threads" 5 churn 2000
follow "After each fifth of ${1:-600} s" 5 spin $((${1:-600} * 200))
