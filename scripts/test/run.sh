#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# run.sh SUITE...: run "make test-SUITE" for each, and add up the results.
#
# A suite prints a line for each test, as in TAP: "ok NAME", "not ok NAME" or
# "ok NAME # SKIP CAUSE". Indented lines are not counted. A suite that reports
# nothing, or that fails without naming a test, counts as one failure.

# Variables given to "make test" hold for each suite's make.
make_flags=${MAKEFLAGS-}

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

mkdir -p "$BUILD/log"
logs=()
for suite; do
	log=$BUILD/log/test-$suite.log
	logs+=("$log")
	start=$SECONDS
	echo "== $suite"
	if ! MAKEFLAGS=$make_flags make "test-$suite" 2>&1 </dev/null | tee "$log"; then
		grep -q '^not ok' "$log" || echo "not ok $suite: the suite failed" | tee -a "$log"
	fi
	grep -qE '^(not )?ok' "$log" || echo "not ok $suite: no test ran" | tee -a "$log"
	echo "== $suite took $((SECONDS - start)) s"
done

awk '
	/^not ok/	{ failed++; print; next }
	/^ok.*# SKIP/	{ skipped++; print; next }
	/^ok/		{ passed++ }
	END {
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		exit failed > 0
	}' "${logs[@]}"
