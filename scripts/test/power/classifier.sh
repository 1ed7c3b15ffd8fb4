#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The powerpc branch classifier against objdump.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

compare=$SCRATCH/against-objdump
gcc -O2 -Wall -Werror -I"$TREE/tools/include" -idirafter arch/powerpc/include \
	-o "$compare" scripts/test/power/against-objdump.c "$TREE/tools/arch/powerpc/lib/insn-branch.c"

# encodings DIALECT
encodings() {
	"$compare" generate >"$SCRATCH/words"
	powerpc64le-linux-gnu-objdump -D -z -b binary -m powerpc:common64 -EL -M "$1" \
		--adjust-vma=0x7fff10000000 "$SCRATCH/words" | "$compare"
}

libc() {
	powerpc64le-linux-gnu-objdump -d -M power10 \
		"$(powerpc64le-linux-gnu-gcc -print-file-name=libc.so.6)" | "$compare"
}

check "powerpc classifier: agrees with objdump on POWER10's branch encodings" encodings power10
check "powerpc classifier: agrees with objdump on Book E's" encodings e6500
check "powerpc classifier: agrees with objdump on libc" libc
