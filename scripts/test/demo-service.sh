#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What "make demo-service" prints is true of Redis.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

log=$BUILD/log/demo-service.log

# printed_by PATTERN: the rows that the demo shows under the command that matches
printed_by() {
	awk -v pattern="$1" '/^\$ / { on = $0 ~ pattern } on && $1 ~ /%$/' "$log"
}

runs() {
	scripts/bench/servers.py redis scripts/demo/service.sh 2>&1 | tee "$log"
	grep -E '^\$ perf record -j cond,any_call -p [0-9]+ ' "$log"
	[ ! -e "/proc/$(sed -n 's/^Redis is process \([0-9]*\),.*/\1/p' "$log")" ]
}

reports_branches() {
	printed_by branch_kind | grep -E 'processCommand .* COND '
	printed_by branch_kind | awk '!/ (COND|CALL|IND_CALL|SYSCALL) / { print; exit 1 }'
}

counts_calls() {
	printed_by 'report.*any_call' | awk '
		{ print; calls[NR] = $2 }
		END { exit !(NR == 6 && calls[1] <= 1.5 * calls[NR]) }'
}

# There are a few dozen time samples, so the rows that the demo shows may all be libc's.
reports_time() {
	printed_by no-branch-stack | grep -E ' \[\.\] [a-zA-Z]'
	"$BUILD/perf" report -f -i "$BUILD/demo-service/perf.data" --no-branch-stack --stdio \
		--sort dso,symbol | grep -E ' redis-[a-z-]+ +\[\.\] [a-zA-Z]'
}

mkdir -p "$BUILD/log"
check "the service demo attaches to Redis, and stops it afterwards" runs
check "it reports Redis's conditional branches and calls, by name" reports_branches
check "it counts six functions that run once a request within 1.5 times" counts_calls
check "it reports Redis's time, by name" reports_time
