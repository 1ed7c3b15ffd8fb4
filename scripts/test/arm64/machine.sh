#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# machine.sh [PART...]: test the software source on this arm64 machine, as TAP. The
# guest runs this too. A PART is some words from the description of a "perf test" suite.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"

if [ "$(uname -m)" != aarch64 ]; then
	echo "ok the software source on this machine # SKIP it is not an arm64 machine"
	exit
fi

[ $# -gt 0 ] || set -- run-ahead 'programs and options' 'every filter' 'counts are fair' \
	'particular to arm64' 'not disturbed' 'signals, timeouts' privileges 'being killed' \
	attaching 'code that changes'
for part; do
	scripts/test/perf.sh "$part"
done
