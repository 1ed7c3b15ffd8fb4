#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# software-source.sh [TEST...]: the software source's tests that need a machine of
# their own, as TAP. Each boots the x86_64 guest.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "$0")/../../guest/lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

[ $# -gt 0 ] || set -- machine yama

cp scripts/test/guest/inside/*.sh "$SCRATCH"
gcc -O1 -fno-inline -static -pthread -o "$SCRATCH/worker" \
	tools/perf/tests/shell/lib/swbranch_worker.c

status=0
for test; do
	cpus=1
	[ "$test" != machine ] || cpus=2
	# Reuse the debug kernel that other suites build, with lockdep off to save time.
	scripts/guest/run.sh CPU=x86_64 DEBUG=1 SMP=$cpus TIMEOUT=3600 DIR="$SCRATCH" CMD="./$test.sh" \
		APPEND='lockdep.prove_locking=0 rdinit=/work/worker -- init init' || status=1
done
exit $status
