#!/bin/bash
# Branch stacks: annotate selects a function as perf branch does
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
"${OBJDUMP%objdump}objcopy" --redefine-sym work=_ZN4shop6lookupEii \
	--redefine-sym often=_ZN4shop6driverEv prog
record_model <<'EOF'
rec = Recording(arch="x86_64")
at = load(rec, "prog")
rec.trace(history(at), ip=at["often"])
rec.write("perf.data")

# The software source's samples have a time or a stack.
rec = Recording(arch="x86_64", software=True)
at = load(rec, "prog")
for function in "often", "driver", "work":
    rec.sample(ip=at[function], period=1000)
rec.trace(history(at))
rec.write("software.data")

# Under this filter, often() is only ever a target.
rec = Recording("any_call,u", arch="x86_64")
at = load(rec, "prog")
rec.trace([(at["L_ind"], at["often"])] * 16, ip=at["often"])
rec.write("calls.data")
EOF

# functions FILE NAME: the functions that "perf annotate NAME" shows
functions() {
	perf annotate --stdio2 -i "$1" "$2" | sed -nE 's/^([a-z:]+)\(.* \/.*/\1/p' | sort | xargs
}

check_equal "annotate takes a short name" "$(counted marks perf.data prog _ZN4shop6lookupEii)" \
	"$(perf annotate --stdio -i perf.data lookup | marks)"
for file in perf.data software.data; do
	check_equal "annotate takes a glob: $file" "shop::driver shop::lookup" \
		"$(functions $file 'shop::*')"
	check_equal "annotate prefers an exact name: $file" driver "$(functions $file driver)"
done
check_equal "annotate finds a function that no branch leaves" shop::driver \
	"$(functions calls.data 'shop::dr*')"
check_match "a function that only nearly fits has no share" 'driver\(' \
	"$(perf annotate --stdio2 -i software.data --percent-limit 60 driver)"

if ! perf check feature -q dwarf; then
	skip "annotate takes a made-up name" "perf was built without libdw"
	finish
fi

"${OBJDUMP%objdump}as" -o stripped.o <<'EOF'
	.globl	spin
spin:	.cfi_startproc
	dec	%ecx
again:	jnz	spin
	ret
	.cfi_endproc
EOF
"${OBJDUMP%objdump}ld" -e spin -Ttext=0x401000 -o stripped.labels stripped.o
"${OBJDUMP%objdump}strip" -o ./stripped stripped.labels
record_model <<'EOF'
rec = Recording(arch="x86_64", software=True)
at = load(rec, "stripped")
rec.sample(ip=at["again"], period=1000)
rec.trace([(at["again"], at["spin"])] * 16)
rec.write("stripped.data")
EOF
check_match "annotate takes a made-up name, and finds its time and its branches" \
	'^ +100\.00 +: +401002:.*jne.*# .*100' \
	"$(perf annotate --stdio -i stripped.data fn_401000)"
check_match "so it does with a glob" '401002:.*jne' \
	"$(perf annotate --stdio -i stripped.data '*_401000')"

finish
