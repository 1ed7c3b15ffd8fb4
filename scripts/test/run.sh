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

# Most suites leave a CPU idle. So those that boot a guest go last, and meanwhile their
# kernels are built at the lowest priority. A suite repeats and reports a build that failed.
early=() late=()
for suite; do
	case $suite in
	guest | guest-perf | power | x86)	late+=("$suite") ;;
	*)					early+=("$suite") ;;
	esac
done
if [[ " $* " = *" guest "* && ${#early[@]} -gt 0 ]] && MAKEFLAGS=$make_flags make guest-packages; then
	# In a process group of its own, so that it can be ended as a whole.
	set -m
	MAKEFLAGS=$make_flags nice -n 19 make guest-parts >"$BUILD/log/guest-parts.log" 2>&1 &
	set +m
	trap '[ -z "$(jobs -rp)" ] || kill -- "-$!"' EXIT
fi

logs=()
for suite in "${early[@]}" "${late[@]}"; do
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
