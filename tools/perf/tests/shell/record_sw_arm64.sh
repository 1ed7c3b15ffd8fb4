#!/bin/bash
# Branch stacks: software source, what is particular to arm64
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

if [ "$(uname -m)" != aarch64 ]; then
	skip "what is particular to arm64" "this is not an arm64 machine"
	exit 2
fi

build particular swbranch_arm64.c

# check_possible NAME MODE
check_possible() {
	record -v -b -F 4000 ./particular "$2" 300 || fail "$1: the program runs"
	check_no_match "$1" /impossible "$(entries brstacksym)"
	check_no_match "$1, and no burst is refused" 'ended at instruction' "$(cat record.log)"
}

check_possible "x7 lasts through a system call" keep_x7
check_match "and bursts do cross that call" 'across [1-9][0-9]+ system calls' "$(cat record.log)"

if grep -qw sve /proc/cpuinfo; then
	check_possible "the confined engine takes on each vector length" change_length
else
	skip "the confined engine takes on each vector length" "the CPU has no SVE"
fi

record -v -b -F 4000 ./particular refused 300
check_equal "a program with an unknown instruction runs" 0 $?
check_match "-v names that instruction" \
	"^ +[0-9]+ ended at instruction 0x$(objdump -d particular |
	   awk '/tpidrro/ { print $2 }')\$" \
	"$(cat record.log)"

finish
