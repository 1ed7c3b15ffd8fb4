#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# sparse and W=1 on the new POWER files, and a compilation of what the series
# touches in the configurations that no guest has: 32-bit, and without perf.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"

ARCH=powerpc CROSS=powerpc64-linux-gnu-
# shellcheck source=scripts/test/kernel-lint.sh
. scripts/test/kernel-lint.sh

mapfile -t ours < <(find arch/powerpc kernel -name '*.c' | sed 's/c$/o/')

step lint-powerpc64 "Running sparse and W=1 on the POWER files" check_new_files powerpc64 \
	"PPC64 PPC_BOOK3S_64 PERF_EVENTS KUNIT RUNTIME_TESTING_MENU PERF_BRANCH_FILTER_KUNIT_TEST
	 PPC_INSN_BRANCH_KUNIT_TEST PPC_BHRB_KUNIT_TEST" "${ours[@]}"
step lint-powerpc32 "Compiling for 32-bit POWER" compile powerpc32 \
	"PPC_BOOK3S_32 PPC_BOOK3S_604 PERF_EVENTS PPC_PERF_CTRS" \
	arch/powerpc/perf/ arch/powerpc/lib/{insn-branch,code-patching}.o
step lint-no-perf "Compiling for POWER without perf" compile no-perf "PPC64 PPC_BOOK3S_64" \
	arch/powerpc/lib/{insn-branch,code-patching}.o
