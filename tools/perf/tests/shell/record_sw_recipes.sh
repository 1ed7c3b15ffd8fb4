#!/bin/bash
# Branch stacks: software source, the events of published recipes
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/branch_machine.sh
. "$(dirname "$0")/lib/branch_machine.sh"

# The period or frequency that the file states.
rate() {
	perf evlist -F | sed -n 's/^cpu-clock.*: sample_/sample_/p'
}

# recipe OPTION EVENT [ARGUMENT...]: perf uses cpu-clock instead, at the default rate, and says so
recipe() {
	check_source "$cpu: $*" software -b "$@"
	check_match "$cpu: $2 gets a notice" "^Sampling on cpu-clock instead of '$2'" "$(said)"
	check_equal "$cpu: $* has the default rate" "$default" "$(rate)"
}

machine none
check_source "BOLT's recipe" software -e cycles:u -j any,u -o perf.data
default=$(rate)

cpu='no PMU'
recipe -e BR_INST_RETIRED.NEAR_TAKEN:uppp
recipe -e br_inst_retired.near_taken:pp -c 1000003
check_match "the notice says that -c is not used" 'default rate: its period \(-c\)' "$(said)"
recipe -e br_inst_retired:near_taken
recipe -e cpu/event=0xC4,umask=0x20,period=400009/ppu
recipe -e ex_ret_brn_tkn:u -c 500009
recipe -e cpu/branch-brs/ -c 1000003
recipe --pfm-events RETIRED_TAKEN_BRANCH_INSTRUCTIONS:u -c 500009
recipe --pfm-events br_inst_retired:near_taken:period=400009
recipe -e branches:u -c 1000003
check_source "llvm-profgen's recipe, with call chains" software \
	-g --call-graph fp -e br_inst_retired.near_taken:uppp -c 16009 -b

for event in br_inst_retired.near_taken:uppp ex_ret_brn_tkn; do
	check "without -b, $event stays an error" \
		test "$(typed record -e $event true || said | grep -c "Bad event name.*$event")" = 1
done
typed record -b -e cpu/event=0xc4,umask=0x02/ true
check_match "another unit mask is another event" 'syntax error' "$(said)"

check_source "-F with taken branches" software -b -e br_inst_retired.near_taken -F 500
check_equal "keeps its meaning" sample_freq=500 "$(rate)"
for event in cycles:u cpu-clock; do
	check_source "-c with $event" software -b -e $event -c 1000003
	check_equal "keeps its meaning" sample_period=1000003 "$(rate)"
done

for cpu in intel amd; do
	machine plain $cpu
	recipe -e br_inst_retired.near_taken:uppp -c 1000003
	recipe -e ex_ret_brn_tkn:u
	recipe -e branches:u -c 1000003
done

finish
