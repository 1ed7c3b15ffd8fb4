#!/bin/bash
# Branch stacks: annotate a function with many calls to unnamed code
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

cc -shared -nostdlib -o calls.so -x assembler - <<'EOF'
	.globl	work
	.type	work, @function
work:	.rept	1000
	call	.Lfar
	.endr
	ret
	.size	work, . - work
	.skip	64, 0x90
.Lfar:	ret
EOF
record_model <<'EOF'
rec = Recording(arch="x86_64")
work = rec.mmap("calls.so")["work"]
rec.sample([(work + 5000, work)], ip=work)
rec.write("perf.data")
EOF

# Have glibc overwrite what is freed.
export GLIBC_TUNABLES=glibc.malloc.tcache_count=0:glibc.malloc.perturb=165
check_equal "annotate shows each of 1,000 calls to unnamed code" 1000 \
	"$(perf annotate -i perf.data --stdio work | grep -cE ' call +[0-9a-f]')"

finish
