#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The POWER driver on booted kernels: KUnit, the selftests, and perf's view.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

# One kernel is big-endian, runs 32-bit programs, and has KASAN and lockdep.
BIG=(CPU=power9 ENDIAN=big DEBUG=1)
# Turn throttling off: that kernel's slow interrupts would lower the sampling rate too far.
UNTHROTTLED=APPEND=sysctl.kernel.perf_cpu_time_max_percent=0
status=0

# recording_is_exact BUILD VARIABLE=VALUE...: record in that guest, and check the file on the host
recording_is_exact() {
	local dir=$SCRATCH/$1

	mkdir "$dir"
	cp "$BUILD/power/$1/bhrb_workload" "$dir"
	scripts/guest/run.sh "${@:2}" PERF=1 DIR="$dir" CMD='./bhrb_workload labels >labels &&
		perf record -e instructions:u -c 100003 -j any,save_type ./bhrb_workload'
	scripts/test/match-labels.sh "$dir/labels" "$dir/perf.data" P
}

scripts/guest/kunit.sh '*branch*' CPU=power8 || status=1
scripts/guest/kunit.sh '*branch*' "${BIG[@]}" || status=1

for cpu in power8 power9 power10; do
	scripts/test/power/selftests.sh le CPU=$cpu || status=1
	BHRB_DEPTH=4 scripts/test/power/selftests.sh le CPU=$cpu || status=1
done
scripts/test/power/selftests.sh be "${BIG[@]}" $UNTHROTTLED || status=1
scripts/test/power/selftests.sh be32 "${BIG[@]}" $UNTHROTTLED || status=1

check "a little-endian recording reads correctly on the host" recording_is_exact le CPU=power8
check "a big-endian recording reads correctly on the host" recording_is_exact be "${BIG[@]}"
[ $status -eq 0 ]
