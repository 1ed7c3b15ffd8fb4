#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The arm64 branch classifier, and the engine's allowlist, against llvm-objdump.

# shellcheck source=scripts/test/arm64/lib.sh
. "$(dirname "$0")/lib.sh"

# Linux 6.12 has no BRBE driver.
BRBE=$TOP/build/7.3/linux/drivers/perf/arm_brbe.c

# disassemble MODE: the words that the comparer writes
disassemble() {
	"$COMPARE" "$1" >"$SCRATCH/words"
	"$LLVM/llvm-objcopy" -I binary -O elf64-littleaarch64 --strip-all \
		--rename-section .data=.text,code,alloc "$SCRATCH/words" "$SCRATCH/words.o"
	"$LLVM/llvm-objdump" -d -z --adjust-vma=0x7fff10000000 "$SCRATCH/words.o"
}

encodings() {
	disassemble generate | "$COMPARE" types >"$SCRATCH/types"
}

libraries() {
	local name

	for name in libc.so.6 libm.so.6 libasan.so; do
		"$LLVM/llvm-objdump" -d "$("${CROSS}gcc" -print-file-name=$name)" | "$COMPARE"
	done
}

# The driver's table gives the type for each kind of record, and the uapi gives its number.
types_are_the_brbes() {
	local record type name

	cut -d ' ' -f 2,3 "$SCRATCH/types" | awk '!seen[$0]++' >"$SCRATCH/pairs"
	[ "$(wc -l <"$SCRATCH/pairs")" -eq 8 ]
	while read -r record type; do
		name=$(sed -n "s/.*\[BRBINFx_EL1_TYPE_$record\] = { \(PERF_BR_[A-Z_]*\),.*/\1/p" "$BRBE")
		grep -E "^\s${name}\s+= +$type," "$TREE/include/uapi/linux/perf_event.h"
	done <"$SCRATCH/pairs"
}

# stubs_are_confined KIND OWN FORBIDDEN
#
# Each instruction in that kind of stub is the stub's OWN, or else names no memory, no stack
# pointer, no place in code, and nothing FORBIDDEN. SVE's adr has brackets, but only adds.
stubs_are_confined() {
	disassemble "$1" | cut -s -f 2,3 | sed 's, *//.*,,' | grep -v '^<unknown>' >"$SCRATCH/stubs"
	[ "$(wc -l <"$SCRATCH/stubs")" -gt 100000 ]
	grep -vP "^(ret|$2)\$" "$SCRATCH/stubs" >"$SCRATCH/theirs"
	! grep -m 10 -P "\bw?sp\b|^(?!adr\tz).*\[[xz]|<|^(b|bl|br|blr|svc|sys|dc|movprfx)\t|$3" \
		"$SCRATCH/theirs"
}

build_comparer
check "arm64 classifier: agrees with llvm-objdump on the branch encodings" encodings
check "arm64 classifier: agrees with llvm-objdump on real libraries" libraries
check "arm64 classifier: its types are those of arm_brbe.c" types_are_the_brbes
check "arm64 engine: integer stubs stay within the copy" stubs_are_confined integer \
	'(ldr|str)\tx[1-5], \[x0(, #0x([0-9a-f]?[08]|100))?\]|mov\tx0, #0x0|msr\tNZCV, x[15]' \
	'\b[wx](0|[6-9]|[1-3][0-9])\b|^msr'
check "arm64 engine: vector stubs stay within the copy" stubs_are_confined vector \
	'(ldr|str)\tx30, \[sp, #0x(8|10)\]' '^(msr|mrs)'
