#!/bin/bash
# Branch stacks: report and script, filtering afterwards
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

# Each label names its instruction's type. The recordings take each a different number of times.
if ! as --64 -o kinds.o 2>/dev/null <<'EOF' || ! ld -pie --build-id -e COND kinds.o -o kinds; then
	.macro function name, insn:vararg
	.globl \name
	.type \name, @function
\name:	\insn
	.size \name, . - \name
	.endm
	function COND, jne target
	function UNCOND, jmp target
	function IND, jmp *%rax
	function CALL, call target
	function IND_CALL, call *%rax
	function RET, ret
target:	nop
EOF
	skip "filtering afterwards" "as and ld cannot make an x86-64 program"
	finish
fi

synthesize <<'EOF'
def write(file, typed=False, branches="any,u", pipe=False, **mmap):
    rec = Recording(branches + ",save_type" * typed, arch="x86_64")
    kinds = rec.mmap("kinds", **mmap)
    stack = [Entry(kinds[name], kinds["target"], cycles=3, type=name if typed else 0)
             for count, name in enumerate("COND UNCOND IND CALL IND_CALL RET".split(), 1)
             for _ in range(count)]
    rec.sample(stack + [(0, 0)])
    rec.sample(stack)
    rec.write(file, pipe)

write("perf.data")
write("pipe.data", pipe=True)
write("typed.data", typed=True, name="/missing/kinds")
write("missing.data", name="/missing/kinds")
write("mismatched.data", build_id=b"another build" + bytes(7))

rec = Recording(callchains=True)
alpha = rec.mmap("prog")["alpha"]
rec.trace([Entry(alpha + source, alpha + target, type="COND")
           for source, target in [(8, 0x10), *[(0x80, 0x40)] * 6, (0xa0, 0xe0)]])
rec.write("loop.data")
EOF

# labels TYPES: the unfiltered count of branches at each label that matches the regex TYPES
labels() {
	count brstacksym "fn(from) ~ /^($1)\$/ { print fn(from) }"
}

while read -r -u 3 filter types; do
	check_equal "report -j $filter keeps $types" "$(labels "$types")" \
		"$(rows symbol_from -j "$filter")"
	check_equal "script -j $filter keeps $types, and prints their types" "$(labels "$types")" \
		"$(count brstack '{ print type }' -j "$filter")"
done 3<<'EOF'
any [A-Z_]+
u [A-Z_]+
cond COND
any_call CALL|IND_CALL
call CALL
ind_call IND_CALL
any_ret RET
ind_jmp IND
cond,any_ret COND|RET
EOF

check_equal "report -j reads a pipe, and implies -b" "$(labels RET)" \
	"$(perf report --stdio -q -F sample,symbol_from -j any_ret -i - <pipe.data |
		awk '/\[\.\]/ { print $1, $3 }')"
check_match "report -j gives shares of the branches that pass" '^ *100.00%' \
	"$(perf report --stdio -q -s addr_from -j cond)"
check_match "report -j says so when nothing passes" 'No branch .* passes' \
	"$(perf report --stdio -j abort_tx 2>&1)"

check_equal "branch_kind is decoded from the binary" "$(labels '[A-Z_]+')" "$(rows branch_kind)"
check_equal "script without -j leaves the types as they were recorded" "43 none" \
	"$(count brstack '{ print (type ? type : "none") }')"
check_equal "branch_kind needs no binary when types were recorded" "$(labels '[A-Z_]+')" \
	"$(rows branch_kind -i typed.data 2>&1)"
check_equal "-j needs no binary when types were recorded" "$(labels CALL)" \
	"$(rows branch_kind -j call -i typed.data 2>&1)"

for fault in "missing not found: /missing/kinds" "mismatched not match the recording: .*/kinds"; do
	read -r file message <<<"$fault"
	check_equal "the rows of a $file binary stay, untyped" "42 N/A" \
		"$(rows branch_kind -i "$file.data")"
	check_match "report names a $file binary" "$message" \
		"$(perf report --stdio -s branch_kind -i "$file.data" 2>&1 >/dev/null)"
	for command in "report --stdio" script; do
		# shellcheck disable=SC2086
		check_match "${command% *} -j says what a $file binary keeps it from judging" \
			"$message.*could not judge 42 entries" \
			"$(perf $command -j cond -i "$file.data" 2>&1 >/dev/null |
			   xargs -0 | tr '\n' ' ')"
	done
done

# refused NAME REGEX ARGUMENT...
refused() {
	local output

	output=$(perf "${@:3}" 2>&1) && output="it succeeded"
	check_match "$1" "$2" "$output"
}

refused "report -j names a word that it does not know" bogus report --stdio -j cond,bogus
refused "script -j refuses a level that was not recorded" 'by "k"' script -j k
refused "report -j refuses to add up blocks" 'total-cycles.*-j' \
	report --stdio -j cond --total-cycles
refused "script -j refuses to list the code between branches" 'brstackinsn.*-j' \
	script -j cond -F brstackinsn

history="report --stdio --branch-history -i loop.data"
# shellcheck disable=SC2086
check_match "report -j any still counts a loop's trips" iter:7 "$(perf $history -j any)"
# shellcheck disable=SC2086
check_no_match "report -j cond counts no trips" iter: "$(perf $history -j cond)"

finish
