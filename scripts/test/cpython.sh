#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# cpython.sh [TEST...]: CPython's own tests of signals, threads and
# subprocesses pass while the software source records them.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

# Debian's, which has the tests, whatever else is on the PATH.
python=/usr/bin/python3.11

passes_recorded() {
	cd "$SCRATCH"
	# A background job ignores SIGINT, and the tests expect it to be fatal.
	env --default-signal "$BUILD/perf" record -B -N --branch-source=sw -j any,u -F 8000 \
		-o perf.data -- $python -I -m test --timeout 300 --verbose3 "$1" 2>&1 | tee said
	grep -qE '^(Tests r|R)esult: SUCCESS' said
	grep -q '^1 test OK' said
	# Count in the file: a recording that gave up at once would disturb nothing.
	[ "$("$BUILD/perf" script -F brstack | wc -w)" -ge 10000 ]
}

[ $# -gt 0 ] || set -- test_signal test_threadsignals test_eintr test_thread test_threading \
	test_threading_local test_subprocess test_fork1 test_wait4
for name; do
	check "CPython's $name passes under recording" passes_recorded "$name"
done
