#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# selftests.sh BUILD VARIABLE=VALUE...: run the selftests of "build.sh BUILD" in
# the guest that the variables choose, and print a TAP line for each case.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

build=$1
shift
scripts/power/build.sh "$build"

# shellcheck disable=SC2016
run='for test in *_test; do echo "@ begin $test"; ./$test 2>&1; echo "@ end $?"; done'

# Our programs print TAP. Those that Linux had give one result, as their status.
scripts/guest.sh SMP=2 PERF=0 "$@" DIR="$BUILD/power/$build" CMD="$run" |
	awk -v prefix="$build $1:" '
	/^@ begin/	{ test = $3; cases = failed = 0; said = cause = ""; next }
	/^(not )?ok /	{
		cases++
		failed += /^not/
		sub(/ok [0-9]+/, "ok " prefix " " test ":")
		printf "%s\n%s", $0, /^not/ ? said : ""
		said = ""
		next
	}
	/^@ end/	{
		if ($3 == 0 && !cases)
			print "ok", prefix, test
		else if ($3 == 4 && cause)
			print "ok", prefix, test, "# SKIP", cause
		else if ($3 != 0 && !failed)
			printf "not ok %s %s: status %d\n%s", prefix, test, $3, said
		next
	}
	/^\[SKIP\]/	{ cause = "it is not for this CPU (" $(NF - 1) " " $NF ")" }
			{ said = said "    " $0 "\n" }'
