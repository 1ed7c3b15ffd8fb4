#!/bin/bash
# Branch stacks: software source, programs and options
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build subject swbranch_subject.c -fPIE -pie
build static swbranch_subject.c -static
strip -o stripped subject
call='^middle\+0x[0-9a-f]+/leaf\+0x0/'

if perf record --branch-source=hw -b -o hardware.data true 2>/dev/null; then
	perf record -N -b -o perf.data ./subject spin 20 >/dev/null 2>&1
	check_no_match "hardware that works is preferred" 'branch_source' \
		"$(perf report --header-only)"
else
	said=$(perf record -N -o perf.data -j cond,any_call ./subject spin 20 2>&1 >/dev/null)
	check_match "without hardware, one line says so and that the mode is user" \
		'^No hardware branch stacks: using the software source.*user mode only' "$said"
fi

record -b ./subject spin 20 >/dev/null
check_match "a position-independent program of 20 ms is sampled" "$call" "$(entries)"
check_match "the file names its source" 'branch_source=software' "$(perf report --header-only)"
check_match "the summary counts bursts that ended early" '[0-9]+ ended early' "$(cat record.log)"
check_match "report --branch-stack shows the call" 'middle +\[\.\] leaf' \
	"$(perf report --branch-stack --stdio)"
if [ -x "$PERF_STOCK" ]; then
	check_equal "stock perf reads the same entries" "$(perf script -F ip,brstack | cksum)" \
		"$("$PERF_STOCK" script -f -F ip,brstack | cksum)"
else
	skip "stock perf reads the same entries" "PERF_STOCK is not set"
fi
check_match "attributes are small enough for perf 6.1" 'size: 128,' "$(perf evlist -v)"

record -b ./static spin 20 >/dev/null
check_match "a static program" "$call" "$(entries)"
record -b ./stripped spin 20 >/dev/null
site=$(objdump -d subject | awk '/(call|bl).*<leaf>/ { print substr($1, length($1) - 3, 3) }')
check_match "a stripped program" "^0x[0-9a-f]*$site\([^)]*stripped\)/" "$(entries brstack,dso)"

record -b ./subject libraries 100 >/dev/null
check_match "branches into a shared library" 'subject\)/[^(]*\([^)]*libc' "$(entries brstack,dso)"
check_match "branches into the vDSO" 'libc[^)]*\)/[^(]*\(\[vdso\]\)' "$(entries brstack,dso)"

record -b sh -c './subject spin 50 & ./subject spin 50; wait' >/dev/null
check_equal "children are followed through fork and exec" 2 "$(threads_in leaf)"
record -i -b sh -c './subject spin 50; exec ./subject spin 50' >/dev/null
check_equal "-i leaves them out" 1 "$(threads_in leaf)"

check_match "-o - writes to a pipe" "$call" \
	"$("${RECORD[@]}" -b -o - ./subject spin 20 2>/dev/null |
	   perf script -i - -F brstacksym | tr ' ' '\n')"
for event in cycles cycles:u cycles:pp cpu-clock cpu-clock:u task-clock; do
	record -b -e $event ./subject spin 20 >/dev/null
	check_match "-e $event" "$call" "$(entries)"
done

record -b -c 10 ./subject spin 300 >/dev/null
check_match "a rate that would starve the program is lowered" 'lowering the rate' \
	"$(cat record.log)"

for depth in 1 8 1024; do
	record -b --branch-depth=$depth ./subject spin 50 >/dev/null
	check_equal "--branch-depth=$depth" $depth "$(depths | tail -n 1)"
done

# In this program each function has one caller, so the ip fixes the whole chain.
chains() {
	perf script -F period,ip,sym --no-inline | awk -v RS= '
		$1 == 1 && $3 ~ /^(leaf|middle|outer)$/ {
			for (i = 3; i <= NF && $i != "work"; i += 2)
				printf "%s ", $i
			print $i
		}' | sort -u
}
expected=$'leaf middle outer work\nmiddle outer work'
record -b --call-graph dwarf,1024 ./subject spin 100 >/dev/null
check_equal "DWARF call chains agree with the stack" "$expected" "$(chains | grep -v '^outer work')"
record -b -g ./static spin 100 >/dev/null
check_equal "so do a static program's frame pointers" "$expected" \
	"$(chains | grep -v '^outer work')"
record -b -g ./subject spin 100 >/dev/null
check_equal "frame-pointer chains agree with it" "$expected" "$(chains | grep -v '^outer work')"
check_match "report --branch-history" 'middle swbranch_subject.[ch]:[0-9]+' \
	"$(perf report --branch-history --stdio)"

record -b --switch-output=100K ./subject spin 1000 >/dev/null 2>&1
check_range "--switch-output gives several files with branches" 2 1000 \
	"$(for file in perf.data.[0-9]*; do
		perf script -i "$file" -F brstacksym | grep -m 1 -o ' middle+' | head -n 1
	   done | wc -l)"

cp subject early
record -b --delay 2000 sh -c './early spin 20; sleep 2.5; ./subject spin 50' >/dev/null
check_equal "--delay" subject "$(perf script -F comm | grep -Eo 'early|subject' | sort -u)"

mkfifo -m 666 control ack
record -b --delay=-1 --control fifo:control,ack sh -c '
	./early spin 50; echo enable >control; read -r _ <ack
	./subject spin 100; echo disable >control; read -r _ <ack
	sleep 0.5; ./early spin 50' >/dev/null
check_equal "--control" subject "$(perf script -F comm | grep -Eo 'early|subject' | sort -u)"

finish
