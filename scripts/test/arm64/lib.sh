# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034
#
# Sourced by the arm64 suites.

# shellcheck source=scripts/guest/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../guest/lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

select_target arm64
LLVM=/usr/lib/llvm-22/bin
SUBJECTS=$TOP/tools/perf/tests/shell/lib
COMPARE=$SCRATCH/against-objdump

build_comparer() {
	local engine=tools/perf/arch/arm64/util/swbranch

	gcc -O2 -Wall -Werror -I"$TREE/tools/include" -I"$TREE/tools/include/uapi" -I$engine \
		-idirafter arch/arm64/include -o "$COMPARE" scripts/test/arm64/against-objdump.c \
		$engine/native.c "$TREE"/tools/{arch/arm64/lib/insn-branch,kernel/events/branch_filter}.c
}
