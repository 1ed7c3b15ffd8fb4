#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Optimise CPython with BOLT from three kinds of profile, and compare the results.
# PROFILE_ROUNDS sets the length of the recordings, and RUNS how often each is timed at most.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=tools/perf/tests/shell/lib/llvm.sh
. tools/perf/tests/shell/lib/llvm.sh

export PATH=$BUILD:$PATH
workload=(-I "$TOP/scripts/demo/pgo-workload.py")
rounds=${PROFILE_ROUNDS:-600}

# Link the -pic archive: Debian's libpython3.11.a is already optimised from a profile.
link_python() {
	gcc -o original -no-pie -rdynamic -Wl,--emit-relocs,-u,Py_BytesMain,--defsym=main=Py_BytesMain \
		/usr/lib/python3.11/config-3.11-*/libpython3.11-pic.a -lexpat -lm -lz
}

profile_branches() {
	perf record -N -e cycles:u -j any,u -o branches.data -- ./original "${workload[@]}" "$rounds" &&
		perf2bolt -p branches.data -o branches.fdata original
}

profile_samples() {
	perf record -N -e cycles:u -o samples.data -- ./original "${workload[@]}" "$rounds" &&
		perf2bolt -nl -p samples.data -o samples.fdata original
}

# The counts are exact, and every round is the same, so a short run will do.
profile_instrumented() {
	llvm-bolt original -o counting -instrument -instrumentation-file="$PWD/instrumented.fdata" &&
		./counting "${workload[@]}" 30
}

# optimise PROFILE: with the options that BOLT's documentation gives
optimise() {
	llvm-bolt original -o "$1" -data="$1.fdata" -reorder-blocks=ext-tsp -reorder-functions=cdsort \
		-split-functions -split-all-cold -split-eh -dyno-stats
}

rm -rf "$BUILD/demo-pgo"
mkdir -p "$BUILD/demo-pgo"
cd "$BUILD/demo-pgo"

step pgo-link "Linking CPython with relocations" link_python
step pgo-branches "Profiling it with perf record -e cycles:u -j any,u" profile_branches
grep -E '^\[ perf record: Software|traces mismatching' "$BUILD/log/pgo-branches.log"
step pgo-samples "Profiling it without branch stacks" profile_samples
step pgo-instrumented "Profiling it with BOLT's instrumentation" profile_instrumented
for profile in branches samples instrumented; do
	step "pgo-bolt-$profile" "Optimising it from $profile.fdata" optimise "$profile"
done
PYTHONDONTWRITEBYTECODE=1 PYTHONPATH=$TOP/scripts/bench \
	python3 "$TOP/scripts/demo/pgo-compare.py" "${RUNS:-60}" "${workload[@]}"
