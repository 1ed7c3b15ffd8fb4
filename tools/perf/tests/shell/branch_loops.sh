#!/bin/bash
# Branch stacks: loops with known trip counts, and the hot path
# SPDX-License-Identifier: GPL-2.0

# shellcheck disable=SC2119 # No script of synthesize takes arguments.

# shellcheck source=lib/brstack.sh
. "$(dirname "$0")/lib/brstack.sh"
# shellcheck source=lib/llvm.sh
. "$brstack_lib/llvm.sh"

require "loops" python3 gcc clang objdump readelf
if [ "$(uname -m)" != x86_64 ]; then
	skip "loops" "the programs are for x86-64"
	exit 2
fi
gcc -o single_step "$brstack_lib/single_step.c"
bare=(-static -nostdlib -fno-stack-protector)

# loops "FIELD..." [OPTION...]: those fields of each row of "perf branch loops", sorted
loops() {
	perf branch loops --json -q "${@:2}" | python3 -c 'import json, sys
for row in json.load(sys.stdin)["rows"]:
    print(*(row[field] for field in sys.argv[1].split()))' "$1" | sed 's/\.0$//' | sort
}

synthesize <<'EOF'
from branch_loops import random_program
source, loops = random_program(1, 16)
open("random.c", "w").write(source)
print(*sorted(loops), sep="\n", file=open("expected", "w"))
EOF
for compiler in gcc clang; do
	for level in 0 2; do
		$compiler -O$level "${bare[@]}" -fno-unroll-loops random.c -o random
		synthesize <<-'EOF'
		from branch_loops import history, write
		write("perf.data", "./random", history("./random"))
		EOF
		check_equal \
			"loops gives every trip count of random programs, by $compiler -O$level" \
			"$(cat expected)" "$(loops "symbol trips")"
	done
done

# In "above", part of the loop's body lies before its header. "cold" has three paths
# round its loop, the rarest at the lowest address. "tangle" has two entries to its loop.
cat >shapes.S <<'EOF'
#define FUNCTION(name) .globl name; .type name, @function; name:
FUNCTION(f)	ret
		.size f, . - f
FUNCTION(above)	jmp 2f
1:		call f
		dec %ebx
		jz 3f
2:		test $3, %bl
		jz 1b
		call f
		dec %ebx
		jnz 2b
3:		ret
		.size above, . - above
FUNCTION(cold)	jmp L_head
L_rare:		call f
L_next:		dec %ebx
		jz 1f
L_head:		cmp $125, %ebx
		je L_rare
		test $15, %bl
		jnz L_next
L_seldom:	call f
		jmp L_next
1:		ret
		.size cold, . - cold
FUNCTION(tangle) test $1, %bl
		jnz 2f
1:		call f
2:		dec %ebx
		jnz 1b
		ret
		.size tangle, . - tangle
#define RUN(name, n) mov $n, %ebx; call name
FUNCTION(_start) RUN(above, 400); RUN(above, 9); RUN(cold, 250); RUN(tangle, 6); RUN(tangle, 7)
		mov $60, %eax
		xor %edi, %edi
		syscall
EOF
gcc "${bare[@]}" -o shapes.labels shapes.S
objcopy -w -N 'L_*' shapes.labels shapes
synthesize <<'EOF'
from branch_loops import history, write
at = Mapping("shapes.labels", 0)
entries = history("./shapes")
calls = [i for i, (source, _) in enumerate(entries) if source >= at["_start"]]
write("perf.data", "shapes", entries)
write("endless.data", "shapes", entries[calls[0] + 5:calls[1] - 9])
write("nine.data", "shapes", entries[calls[1] - 1:calls[2] + 1], callchains=True, depth=64)
write("cold.data", "shapes", entries[calls[2] + 5:calls[3] - 9])

# As a JIT's: names, but neither a binary nor types.
rec = Recording()
rec.mmap_range("//anon", at["f"] & -4096, 4096, pid=os.getpid())
rec.trace(entries[calls[0] + 5:calls[1] - 9], depth=32, pid=os.getpid())
rec.write("jit.data")
open("jit.name", "w").write(f"/tmp/perf-{os.getpid()}.map")
with open(f"/tmp/perf-{os.getpid()}.map", "x") as names:
    for name, end in ("f", "above"), ("above", "cold"):
        print(f"{at[name]:x} {at[end] - at[name]:x} {name}", file=names)
EOF

check_equal "an arm above the header makes no second loop" "above 409 2" \
	"$(loops "symbol iterations exits" above)"
check_equal "a loop whose entry was never sampled is one, with no exit" "above 0 None" \
	"$(loops "symbol exits trips" -i endless.data)"
check_equal "so it is without a binary" "above 0 None" "$(loops "symbol exits trips" -i jit.data)"
rm "$(cat jit.name)"
check_equal "a loop with two ways in is one" "tangle 2" "$(loops "symbol exits" tangle)"
check_equal "--branch-history finds the same loop" iter:9 \
	"$(perf report --stdio --branch-history -i nine.data | grep -o 'iter:[0-9]*' | sort -u)"

address() {
	nm shapes.labels | sed -n "s/^0*\(.*\) . $1\$/\1/p"
}

for file in perf.data cold.data; do
	graph=$(perf branch graph cold -i $file | grep penwidth=2.5)
	check_match "the hot path of $file goes round the loop" "b$(address L_next) " "$graph"
	check_no_match "and takes neither rare way" \
		"b($(address L_rare)|$(address L_seldom)) " "$graph"
	check_no_match "nor does that of paths" "$(address L_rare)|CALL" \
		"$(perf branch paths cold --csv -q -i $file | awk -F, 'NR > 1 && $4')"
done

finish
