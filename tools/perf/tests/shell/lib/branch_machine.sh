# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the tests that run perf on an imitation of another machine, in
# place of swbranch.sh.

# shellcheck source=swbranch.sh
. "$(dirname "${BASH_SOURCE[0]}")/swbranch.sh"

build machine.so branch_machine.c -shared -fPIC -ldl
build subject swbranch_subject.c

# add_pmu NAME TYPE [CPUS]
add_pmu() {
	local pmu=sys/bus/event_source/devices/$1

	mkdir -p "$pmu/format"
	echo "$2" >"$pmu/type"
	echo config:0-7 >"$pmu/format/event"
	echo config:8-15 >"$pmu/format/umask"
	[ -z "${3-}" ] || echo "$3" >"$pmu/cpus"
}

# machine KIND [CPU]: make $MACHINE run a command on an imitated machine. KIND is listed
# in branch_machine.c. CPU is intel, amd or hybrid, and decides the PMUs in its sysfs.
machine() {
	local cpuid=GenuineIntel-6-55-4 online

	rm -rf sys
	mkdir -p sys/bus/event_source/devices
	ln -s /sys/{devices,fs,kernel} sys
	ln -s /sys/bus/event_source/devices/software sys/bus/event_source/devices
	case ${2-} in
	intel)
		add_pmu cpu 4 ;;
	amd)
		cpuid=AuthenticAMD-25-1-1
		add_pmu cpu 4 ;;
	hybrid)
		cpuid=GenuineIntel-6-97-2
		online=$(cat /sys/devices/system/cpu/online)
		add_pmu cpu_core 4 "${online%%[-,]*}"
		add_pmu cpu_atom 100 "${online##*[-,]}" ;;
	esac
	MACHINE=("${AS_USER[@]}" env BRANCH_MACHINE="$1" SYSFS_PATH="$PWD/sys" PERF_CPUID="$cpuid"
		 ASAN_OPTIONS="${ASAN_OPTIONS-}:verify_asan_link_order=0"
		 LD_PRELOAD="$PWD/machine.so")
}

# typed ARGUMENT...: run perf on the imitated machine, with its messages in record.log
typed() {
	rm -f perf.data
	"${MACHINE[@]}" perf "$@" >/dev/null 2>record.log </dev/null
}

said() {
	cat record.log
}

# suggestion [LEAD]: the command that perf suggested in record.log, on the line that starts LEAD
suggestion() {
	sed -n "s/^${1:-This works}[^:]*: //p" record.log
}

# follow [LEAD]: run the suggested command, as a shell would
follow() {
	local command

	command=$(suggestion "$@")
	[[ $command = 'perf '* ]] && eval "typed ${command#perf }" && return
	said
	return 1
}

# source_used: "software", "hardware", or nothing if perf.data has no branch stacks
source_used() {
	if perf report --header-only 2>&1 | grep -q branch_source=software; then
		echo software
	elif perf evlist -v 2>&1 | grep -q BRANCH_STACK; then
		echo hardware
	fi
}

# check_source NAME SOURCE ARGUMENT...: perf record succeeds, and uses SOURCE
check_source() {
	if typed record -N "${@:3}" -- ./subject spin 50 && [ "$(source_used)" = "$2" ] &&
	   { [ "$2" = hardware ] ||
	     entries brstacksym | grep -q '^middle+0x[0-9a-f]*/leaf+0x0/'; }; then
		pass "$1"
	else
		fail "$1" "no branches from the $2 with: ${*:3}" "$(said)"
	fi
}
