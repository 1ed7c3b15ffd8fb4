#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# KUnit, and the software source's tests, in the arm64 guests.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"

# A step takes a thousand times as long under emulation.
guest=(scripts/test/arm64/in-guest.sh RUNAHEAD_BRANCHES=5000)
status=0

scripts/guest/kunit.sh '*branch*' CPU=arm64 || status=1
"${guest[@]}" CPU=arm64 || status=1
"${guest[@]}" CPU=neoverse-n1 run-ahead 'programs and options' || status=1
"${guest[@]}" PAGES=64 run-ahead 'programs and options' || status=1
exit $status
