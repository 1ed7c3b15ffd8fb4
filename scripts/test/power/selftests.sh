#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# selftests.sh BUILD VARIABLE=VALUE...: run the selftests of "build.sh BUILD" in
# the guest that the variables choose, and print a TAP line for each case.
#
# With BHRB_DEPTH=N in the environment, the BHRB has N entries and is cleared at random.
# The selftests that predate the series never read the entries, and are then left out.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"

build=$1
shift
scripts/test/power/build.sh "$build"

tests='*_test' prefix="$build $1:" machine=()
if [ -n "${BHRB_DEPTH-}" ]; then
	tests='bhrb_[kpst]*_test' prefix="$build $1, $BHRB_DEPTH entries:"
	machine=("QEMU_FLAGS=-global powerpc64-cpu.x-bhrb-depth=$BHRB_DEPTH \
		  -global powerpc64-cpu.x-bhrb-clear-odds=8")
fi

# BRANCH_STRICT forbids gaps in a stack, which is safe as the emulator takes interrupts at once.
run="export BRANCH_STRICT=1
	for test in $tests; do echo @ begin \$test; ./\$test 2>&1; echo @ end \$?; done"

# The series' selftests print TAP. The older ones give one result, as their exit status.
scripts/guest/run.sh SMP=2 PERF=0 "${machine[@]}" "$@" DIR="$BUILD/power/$build" CMD="$run" |
	awk -v prefix="$prefix" '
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
