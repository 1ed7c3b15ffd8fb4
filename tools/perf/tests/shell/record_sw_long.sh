#!/bin/bash
# Branch stacks: software source, rare faults are given many more chances (long)
# SPDX-License-Identifier: GPL-2.0

if [ -z "${BRANCH_LONG-}" ]; then
	echo "ok many more chances # SKIP it takes many minutes: set BRANCH_LONG=1"
	exit 2
fi

# These tests repeat themselves more often with BRANCH_LONG. One that is skipped exits with 2.
failed=0
for test in fair empty unnoticed kills; do
	"$(dirname "$0")/record_sw_$test.sh" || [ $? = 2 ] || failed=1
done
exit $failed
