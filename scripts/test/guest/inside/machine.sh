#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The software source on a whole machine, CPU, cgroup and user. It needs two CPUs,
# and "rdinit=/work/worker -- init init" on the kernel's command line.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

SW=(--branch-source=sw "${STACKS[@]}")

# check_needs_consent OPTION...: refused without --branch-source=sw, and the suggestion works
check_needs_consent() {
	local suggestion

	check_refused "$* alone is refused" 'perf record .*--branch-source=sw' -j any,u "$@"
	suggestion=$(grep -o 'perf record .*--branch-source=sw.*' record.log)
	check "$* alone: the suggested command works" \
		sh -c "$suggestion && test -e started -a -s perf.data"
	check_match "$* alone: the suggested command keeps the option" " $* " "$suggestion"
}

test_all() {
	start_worker old
	begin_recording "${SW[@]}" -a
	local worker_prefix=("${AS_USER[@]}")
	start_worker new
	await_visits old new
	end_recording
	check_covered "-a covers a running process, and another user's new one" old new
	end_workers
}

test_cpu() {
	local worker_prefix=(taskset -c 0)

	start_worker outsider
	worker_prefix=(taskset -c 1)
	start_worker old
	begin_recording "${SW[@]}" -C 1
	start_worker new
	await_visits old new
	end_recording
	check_covered "-C covers a running process and a new one" old new
	check_outside "-C: a process on another CPU" outsider
	end_workers
}

# check_left_alone OPTION...: init, real-time threads and a debugged process are never stopped.
# The options must select process 1, and root's processes in the cgroup "service".
check_left_alone() {
	local spared=(init fifo rr deadline debugged)

	echo 1 >"$cgroup_root/service/cgroup.procs"
	touch /work/run
	soon test -e /work/init.stops
	ln -s /work/init.stops .
	start_worker_in service ordinary real-time
	start_worker_in service debugged debugged
	start_worker_in service container contained
	soon were_stopped 0 "${spared[@]}"

	begin_recording "${SW[@]}" "$@"
	await_visits ordinary container
	rm /work/run
	end_recording
	check_covered "$* covers a container's init, and an ordinary thread beside real-time ones" \
		ordinary container
	check_never_stopped "$* never stops init, real-time threads or a debugger's process" \
		"${spared[@]}"
	check_match "$* counts what it left alone" \
		'left alone: 1 init, 3 real-time, 1 being debugged \]' "$(cat record.log)"

	end_workers
	rm /work/init.stops
	echo 1 >"$cgroup_root/cgroup.procs"
}

# A user names themselves with -u, which also selects perf and its tracer.
test_own_user() {
	local perf_prefix=("${AS_USER[@]}")

	check_user "a user's -u of themselves" 65534 "${STACKS[@]}" -u nobody
}

find_cgroups || fail "the guest has cgroup2"
make_service service

check_needs_consent -a
check_needs_consent -C 1
test_all
test_cpu
check_cgroup "-a -G" service -b "${RATE[@]}" -a -G service
check_cgroup "-e cpu-clock:u -a -G" service -e cpu-clock:u "${STACKS[@]}" -a -G service
check_user "-u" 65534 "${STACKS[@]}" -u nobody
test_own_user
check_left_alone -a
check_left_alone -C 0,1
check_left_alone -a -G service
check_left_alone -u root
finish
