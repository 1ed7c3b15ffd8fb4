#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The x86 drivers: KUnit in the guest, the old code against the new, and the selftest.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

out=$BUILD/obj/x86-lbr
status=0

# differential NAME user|user32|kernel ELF
differential() {
	objcopy -O binary -j .text "$3" "$SCRATCH/text"
	"$out/differential" "$1" "$2" "$SCRATCH/text"
}

build_selftest() {
	make -C "$TREE/tools/testing/selftests/branch_stack" OUTPUT="$out" USERCFLAGS=-Werror
}

labels_are_true() {
	"$BUILD/perf" record -B -N --branch-source=sw -j any,u,save_type -o "$SCRATCH/perf.data" \
		"$out/lbr_test" labels >"$SCRATCH/labels"
	scripts/test/match-labels.sh "$SCRATCH/labels" "$SCRATCH/perf.data" -
}

scripts/guest/kunit.sh '*branch*' CPU=x86_64 DEBUG=1 || status=1

for program in faults requests; do
	scripts/test/x86/build.sh $program
	"$out/$program"
done
scripts/test/x86/build.sh differential
differential libc user "$(gcc -print-file-name=libc.so.6)"
differential "the 32-bit libc" user32 /usr/lib32/libc.so.6
differential "the guest's kernel" kernel "$BUILD/obj/linux-x86_64-debug/vmlinux"

step selftests-x86 "Building the LBR selftest" build_selftest
check "the LBR selftest's labels are what its loop does" labels_are_true

# Skip the selftest on a host with an LBR: an unpatched kernel would fail it.
if [ -e /sys/bus/event_source/devices/cpu/caps/branches ] ||
   [ -e /sys/bus/event_source/devices/cpu_core/caps/branches ]; then
	echo "ok the LBR selftest # SKIP it is for a patched kernel: run ${out#"$TOP"/}/lbr_test on one"
else
	{ "$out/lbr_test" || [ $? = 4 ]; } | sed 's/^1\.\.0 # SKIP/ok the LBR selftest # SKIP/'
fi
[ $status -eq 0 ]
