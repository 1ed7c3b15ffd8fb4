#!/bin/bash
# Branch stacks: bad and foreign recordings
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

require "bad and foreign recordings" objdump

readers=("report -b --stdio" "report --stdio --branch-history" "report --stdio -j cond"
	 "script -F brstack" "script -F brstacksym -j any_call" "annotate --stdio" "branch edges")

# says NAME FILE STATUS REGEX [READER...]: each reader exits with 0 if STATUS is "reads",
# or with an error and no signal if it is "refuses", and prints the message
says() {
	local list=("${@:5}") reader status

	[ $# -gt 4 ] || list=("${readers[@]}")
	for reader in "${list[@]}"; do
		# shellcheck disable=SC2086
		timeout 60 perf $reader -i "$2" >output 2>&1 </dev/null
		status=$?
		case $3:$status in
		reads:0 | refuses:1 | refuses:2[0-9][0-9])
			grep -aqE -- "$4" output && continue
		esac
		fail "$1" "perf $reader exits with $status, and should say: $4" "$(tail output)"
		return
	done
	pass "$1"
}

# everything FILE: what each reader makes of it
everything() {
	local reader

	for reader in \
		"report -b --stdio -q -s pid,addr_from,addr_to,mispredict,cycles,branch_kind" \
		"script -F pid,tid,brstack" "script -F brstacksym" "branch edges --csv"; do
		# shellcheck disable=SC2086
		perf $reader -i "$1" 2>/dev/null || echo "perf $reader failed on $1"
	done
	perf report -D -i "$1" 2>/dev/null | grep -a '^\.\.\.\.\. *[0-9]*: '
}

mixed_recording little.data
mixed_recording big.data big_endian=True
mixed_recording big_pipe.data big_endian=True pipe=True
mixed_recording pipe.data pipe=True
check_equal "an opposite-endian file reads as a native one" \
	"$(everything little.data)" "$(everything big.data)"
check_equal "an opposite-endian pipe reads as a native one" \
	"$(everything pipe.data)" "$(everything big_pipe.data)"

synthesize <<'EOF'
def recording(branches="any,u", **options):
    rec = Recording(branches, **options)
    prog = rec.mmap("prog", build_id=True)
    stack = [(prog["alpha"] + 0x20, prog["beta"])] * 4
    for _ in range(100):
        rec.sample(stack)
    return rec, stack

rec, stack = recording()
whole = rec.as_file()
start, end = whole.index(rec.records[0]), whole.index(rec.records[-1])
# The last six cut the last sample, or what follows it.
for name, size in dict(magic=4, header=50, attr=150, data=start, boundary=end,
                       record_header=end + 4,
                       fields=end + 20, entries=end + 100, table=end + len(rec.records[-1]) + 12,
                       features=len(whole) - 10).items():
    open(f"cut_{name}.data", "wb").write(whole[:size])
open("cut_pipe.data", "wb").write(rec.as_pipe()[:-50])

for big_endian in False, True:
    for name, branches, nr in (("one", "any,u", 5), ("many", "any,u,hw_index", 1 << 20),
                               ("wraps", "any,u", (1 << 64) // 24 + 1),
                               ("counters", "any,u,counter", 5)):
        rec, stack = recording(branches, big_endian=big_endian)
        rec.sample(stack, nr=nr)
        rec.write(f"long_{name}_{'big' if big_endian else 'little'}_endian.data")

rec, _ = recording(None)
rec.write("none.data")
rec.write("none_pipe.data", pipe=True)

rec, stack = recording()
for odd in [], [(0, 0)] * 4, [(0, 1), (1, 0), ((1 << 64) - 1, 1 << 63)], stack * 680:
    rec.sample(odd)
rec.write("odd.data")
EOF

for cut in magic header attr data; do
	says "a file that is cut at its $cut is refused" cut_$cut.data refuses truncated
done
for cut in boundary record_header fields entries table features; do
	says "a file that is cut at its last $cut is read, with a warning" \
		cut_$cut.data reads truncated
done
check_equal "a truncated file gives every sample that is whole" "396 alpha beta" \
	"$(rows symbol_from,symbol_to -i cut_entries.data)"
says "a pipe that is cut is read, with a warning" cut_pipe.data reads 'unexpected end'

for file in long_*.data; do
	says "a stack longer than its record is refused: ${file%.data}" "$file" refuses \
		'branch stack of [0-9]+ entries is longer than its record'
done

for file in none.data none_pipe.data; do
	says "$file, without branch stacks, is refused" $file refuses 'no branch (data|stack)' \
		"report -b --stdio" "report --stdio -j cond" "script -j cond" "branch edges"
	says "$file, without branch stacks, gets a warning" $file reads 'no branch (data|stack)' \
		"script -F brstack" "script -F brstacksym"
done
says "a file without branch stacks can be annotated" none.data reads beta "annotate --stdio"

says "stacks that are empty, wild or 2720 deep are read" odd.data reads .

name="a 32-bit recording is decoded as 32-bit code"
# As 64-bit code, "inc; ret" is one instruction, a return.
if printf '.globl _start\n_start: call leaf\nafter: jne _start\nleaf: inc %%eax\nback: ret\n' |
	as --32 -o prog32.o 2>/dev/null && ld -m elf_i386 -o prog32 prog32.o 2>/dev/null; then
	synthesize <<-'EOF'
	rec = Recording(arch="i686")
	p = rec.mmap("prog32")
	rec.sample([(p["after"], p["_start"]), (p["back"], p["after"]), (p["leaf"], p["after"]),
	            (p["_start"], p["leaf"])])
	rec.write("i686.data")
	EOF
	check_equal "$name" "$(printf '1 %s\n' "_start CALL" "after COND" "back RET" "leaf N/A")" \
		"$(rows symbol_from,branch_kind -i i686.data 2>/dev/null)"
	says "a 32-bit recording is read" i686.data reads .
else
	skip "$name" "as and ld cannot make an i386 program"
fi

cp libone.so prog
says "another file in the program's place is not decoded" odd.data reads 'does not match' \
	"branch edges" "script -F brstack -j cond"

finish
