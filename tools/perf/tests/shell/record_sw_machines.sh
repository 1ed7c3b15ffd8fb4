#!/bin/bash
# Branch stacks: the choice of a source, on imitations of other machines
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/branch_machine.sh
. "$(dirname "$0")/lib/branch_machine.sh"

# as_stock NAME ARGUMENT...: stock perf accepts these options, and ours uses the hardware for them
as_stock() {
	if [ -x "$PERF_STOCK" ]; then
		cp "$PERF_STOCK" stock
		check "stock perf accepts $1" "${MACHINE[@]}" \
			./stock record -N -o stock.data "${@:2}" true
	else
		skip "stock perf accepts $1" "PERF_STOCK is not set"
	fi
	check_source "$1: the hardware is used" hardware "${@:2}"
	check_source "$1: --branch-source=hw agrees" hardware --branch-source=hw "${@:2}"
}

machine old
check_source "a kernel without PERF_FORMAT_LOST falls back" software -b

machine plain hybrid
check_source "a hybrid CPU without branch stacks falls back" software -b
for event in cycles:u cpu_core/cycles/ br_inst_retired.near_taken:uppp; do
	check_source "hybrid: -e $event" software -j any,u -e $event
	check_equal "hybrid: -e $event is one clock" 1 "$(perf evlist | grep -c cpu-clock)"
done
# The imitated cpu_core PMU has only the first CPU, so run the program on the last.
last=$(taskset -cp $$ | sed 's/.*[-, ]//')
typed record -N -b -e cpu_core/cycles/ -- taskset -c "$last" ./subject spin 100
check_match "hybrid: the clock ticks on every kind of core" '/leaf\+0x0/' "$(entries brstacksym)"
typed record -b -e cycles,branches true
check_match "hybrid: two names are still two events" 'one event' "$(said)"
machine lbr hybrid
as_stock "a hybrid CPU with LBR" -b

machine counters intel
as_stock "a group with branch counters" \
	-e '{cpu/event=0xc4,branch_type=any/,cpu/event=0xc5,branch_type=counter/}:u'
machine lbr intel
as_stock "'counter' where the kernel has none" -j any,counter

check_source "the hardware is preferred" hardware -b
check_no_match "a hardware recording with branches has no warning" 'No branches' "$(said)"
check_match "a hardware recording fits perf 6.1" 'size: 128,' "$(perf evlist -v)"
typed record -N ./subject spin 20
check_no_match "one without branch stacks is as it was" 'size: 128,' "$(perf evlist -v)"
typed record -N -b -c 100000000000 true
check_match "no sample is explained" '^No branches were recorded: .*no sample' "$(said)"
machine empty intel
typed record -N -b ./subject spin 50
check_match "empty stacks are explained" '^No branches were recorded: .*stack empty' "$(said)"

machine lbr intel
typed record --branch-source=hw -N -j any,in_tx,u true
check_match "the hardware's refusal names the word" "refuses 'in_tx'" "$(said)"
check "and its command works" follow
check_source "gcc's spelling, where the hardware has the event" hardware \
	-b -e br_inst_retired:near_taken
check_match "is that event" 'config: 0x20c4' "$(perf evlist -v)"
machine lbr amd
check_source "Intel's name on AMD's hardware" hardware \
	-b -e br_inst_retired.near_taken:uppp -c 50021
check_match "is AMD's event, with a notice" "using 'ex_ret_brn_tkn' instead" "$(said)"
check_match "and keeps -c" 'config: 0xc4.*sample_freq }: 50021,' "$(perf evlist -v)"

machine brs amd
check_source "BRS with -c" hardware -b -e ex_ret_brn_tkn -c 500009
check_source "BRS without -c" hardware -b -e ex_ret_brn_tkn
check_match "says which -c it chose" 'fixed period: using -c [0-9]+' "$(said)"
for options in '-b' '-b -e ex_ret_brn_tkn -F 1000'; do
	# shellcheck disable=SC2086
	check_source "BRS cannot serve $options" software $options
	check_no_match "$options: the hardware is not denied" 'No hardware' "$(said)"
	check "$options: the command for the hardware works" follow 'To use the hardware'
	check_equal "$options: and uses it" hardware "$(source_used)"
done
typed record --branch-source=hw -N -b -e ex_ret_brn_tkn true
check_match "BRS with --branch-source=hw asks for -c" 'needs a fixed period \(-c\)' "$(said)"
check "and its command works" follow

machine none
typed record --branch-source=hw -N -b -o 'my file' true
check_match "--branch-source=hw gives the kernel's verdict" "doesn't support branch stack" "$(said)"
check_equal "and the way out" "perf record -N -b -o 'my file' true" "$(suggestion)"

for source in auto sw; do
	typed record --branch-source=$source -N --call-graph lbr -F 99 true
	check_match "--call-graph lbr, $source: the cause" 'lbr needs hardware' "$(said)"
	check_match "--call-graph lbr, $source: the way out" \
		'^perf record (--user-callchains )?-N --call-graph=fp -F 99 true$' "$(suggestion)"
done
check "that command works" follow

"${AS_USER[@]}" sleep 20 &
typed top --stdio -b -d 1 -p $!
check_match "perf top -b names the cause" 'only from hardware' "$(said)"
check_match "and the software source" "'perf record -b' has a software source" "$(said)"
check_equal "and keeps the other options" "perf top --stdio -d 1 -p $!" "$(suggestion)"
typed top --stdio --call-graph lbr -p $!
check_equal "perf top --call-graph lbr" "perf top --stdio --call-graph=fp -p $!" "$(suggestion)"
kill $!

machine seccomp
for source in auto sw; do
	typed record --branch-source=$source -b true
	check_match "seccomp, $source: the cause" 'seccomp filter denies perf_event_open' "$(said)"
	check_match "seccomp, $source: the way out" '--cap-add PERFMON' "$(said)"
done

finish
