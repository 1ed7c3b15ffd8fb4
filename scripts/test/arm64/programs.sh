#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# programs.sh [VARIABLE=VALUE...]: record real programs in that arm64 guest, and have
# this machine's perf, BOLT and llvm-profgen read the recordings.

# shellcheck source=scripts/test/arm64/lib.sh
. "$(dirname "$0")/lib.sh"

PROGRAMS=(sqlite3 python3 lua redis)
GUEST_SECONDS=4
MILLIONS=20

guest=(scripts/guest/run.sh CPU=arm64 TIMEOUT=1800 "$@")
name="arm64 guest${*:+ $*}:"
root=$SCRATCH/root
work=$root/work
export PATH=$BUILD:$PATH PERF_CONFIG=$SCRATCH/config
printf '[buildid]\n\tdir = %s\n' "$SCRATCH/debug" >"$PERF_CONFIG"

# bursts_are_complete PROGRAM: the one that the end of the recording cuts is not counted
bursts_are_complete() {
	grep -E 'Software source|ended' "$work/$1.log"
	awk '/Software source: .* bursts/	{ bursts += $9; early += $11 }
	     /ended early: end of the rec/	{ bursts -= $1; early -= $1 }
	     END { exit bursts < 100 || 100 * early > bursts }' "$work/$1.log"
}

# "FROM TO TYPE" of each distinct branch within libsqlite3, whose code is mapped from its start
entries() {
	perf script -f -i "$work/sqlite3.data" -F brstack --show-mmap-events | python3 -c '
import re, sys
text = sys.stdin.read()
start, size = (int(n, 16) for n in re.search(r"\[(\w+)\((\w+)\) @ 0 .*libsqlite3", text).groups())
for *ends, kind in set(re.findall(r"(0x\w+)/(0x\w+)/[^/]/./.[^/]*/0/(\w+)", text)):
    offsets = [int(end, 16) - start for end in ends]
    if all(0 <= offset < size for offset in offsets):
        print(*map(hex, offsets), kind)'
}

# Each entry is a branch of its type and, if that is direct, has its target.
agrees_with_objdump() {
	"$LLVM/llvm-objdump" -d "$root"/usr/lib/*/libsqlite3.so.0 |
		"$COMPARE" types >"$SCRATCH/listing"
	entries >"$SCRATCH/entries"
	awk 'BEGIN {
		split("DIRECT_UNCOND UNCOND DIRECT_LINK CALL DIRECT_COND COND INDIRECT IND " \
		      "INDIRECT_LINK IND_CALL RET RET", words)
		for (i = 1; i in words; i += 2)
			type_of[words[i]] = words[i + 1]
	     }
	     NR == FNR { type[$1] = type_of[$2]; target[$1] = $4; next }
	     type[$1] != $3 || (target[$1] != "0" && target[$1] != $2) { print; wrong++ }
	     END { exit wrong || FNR < 1000 }' "$SCRATCH/listing" "$SCRATCH/entries"
}

# filters_agree: afterwards, on a recording without types, against the guest's own types
filters_agree() {
	local filter

	perf script -f -i "$work/typed.data" -F brstack | tr -s ' ' '\n' | grep . | sort -u |
		cut -d / -f 1,2,7 >"$SCRATCH/typed"
	for filter in cond:COND call:CALL ind_call:IND_CALL 'any_call:(IND_)?CALL' any_ret:RET \
		      ind_jmp:IND; do
		grep -E "/${filter#*:}\$" "$SCRATCH/typed" | cut -d / -f 1,2 >"$SCRATCH/wanted"
		perf script -f --symfs "$root" -i "$work/plain.data" -F brstack -j "${filter%:*}" |
			tr -s ' ' '\n' | grep . | cut -d / -f 1,2 | sort -u |
			diff "$SCRATCH/wanted" -
	done
}

# The source says 1,000 trips in first(), and 100 in second().
loops_have_their_trips() {
	perf branch loops -f --symfs "$root" -i "$work/trips.data" --csv | tee "$SCRATCH/loops"
	python3 - "$SCRATCH/loops" <<-'END'
		import csv, sys
		rows = list(csv.DictReader(open(sys.argv[1])))
		for function, trips in ("first", 1000), ("second", 100):
		    [row] = [row for row in rows if row["symbol"].split("+")[0] == function]
		    assert abs(float(row["trips"]) / trips - 1) < 0.15, row
	END
}

# has_the_calls <LINES of "FUNCTION CALLS": the source says three to one, and none
has_the_calls() {
	awk '{ print; calls[$1] += $2 } END {
		exit calls["seldom"] < 100 || calls["never"] ||
		     (calls["often"] / calls["seldom"] - 3) ^ 2 > 0.15 ^ 2 }'
}

bolt_optimises() {
	local bolt=/usr/lib/llvm-19/bin

	$bolt/perf2bolt -p "$work/app.data" -o "$work/app.fdata" "$work/app" 2>&1 |
		tee "$SCRATCH/out"
	grep -q 'traces mismatching disassembled function contents: 0 ' "$SCRATCH/out"
	awk '$2 == "main" && $6 == "0" { print $5, $8 }' "$work/app.fdata" | has_the_calls

	mkdir "$SCRATCH/bolted"
	$bolt/llvm-bolt "$work/app" -o "$SCRATCH/bolted/app" -data="$work/app.fdata" \
		-reorder-blocks=ext-tsp -reorder-functions=cdsort -split-functions -split-all-cold \
		-dyno-stats 2>&1 | tee "$SCRATCH/out"
	grep -q ': taken branches (-' "$SCRATCH/out"
	"${guest[@]}" PERF=0 DIR="$SCRATCH/bolted" CMD="./app $MILLIONS" | diff "$work/expected" -
}

profgen_counts() {
	"$LLVM/llvm-profgen" --binary="$work/app" --perfdata="$work/app.data" --format=text \
		--output="$SCRATCH/app.prof"
	awk -F : '/^[a-z]/ { print $1, $3 }' "$SCRATCH/app.prof" | has_the_calls
}

build_comparer
copy_scripts "$work" scripts/test/arm64/record-programs.sh scripts/bench/workloads/work.*
"${CROSS}gcc" -O2 -g -fno-reorder-blocks-and-partition -Wl,--emit-relocs -o "$work/app" \
	"$SUBJECTS/optimisers_subject.c"
"${CROSS}gcc" -O1 -g -pthread -o "$work/rounds" "$SUBJECTS/swbranch_rounds.c"
"${CROSS}gcc" -nostdlib -static -DROUNDS=200000 -o "$work/kinds" "$SUBJECTS/swbranch_kinds.S"
gcc -O2 -o "$SCRATCH/app" "$SUBJECTS/optimisers_subject.c"
"$SCRATCH/app" $MILLIONS >"$work/expected"

"${guest[@]}" DIR="$work" CMD="set -e
	scripts/test/arm64/record-programs.sh $GUEST_SECONDS ${PROGRAMS[*]}
	record='perf record -q -N --no-bpf-event'
	\$record -j any,u -o plain.data ./kinds
	\$record -j any,u,save_type -o typed.data ./kinds
	\$record -j any,u -F 8000 -o trips.data ./rounds trips 600
	\$record -e cycles:u -j any,u -o app.data ./app $MILLIONS | cmp expected -"
cpio --quiet -id -D "$root" --no-preserve-owner '*libsqlite3*' <"$GUEST/root-arm64/root.cpio"

for program in "${PROGRAMS[@]}"; do
	check "$name 99% of the bursts in $program are complete" bursts_are_complete "$program"
	grep -hE 'Software source|ended' "$work/$program.log" | sed 's/^/    /'
done
check "$name sqlite3's branches are llvm-objdump's" agrees_with_objdump
check "$name this machine filters its recording" filters_agree
check "$name this machine finds its loops and their trips" loops_have_their_trips
check "$name BOLT optimises from its recording, and the program prints the same" bolt_optimises
check "$name llvm-profgen counts its calls" profgen_counts
