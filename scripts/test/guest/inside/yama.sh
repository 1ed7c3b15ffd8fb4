#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# The software source under each of Yama's scopes. What must work and what cannot is
# taken from Documentation/admin-guide/LSM/Yama.rst.

# shellcheck source=lib.sh
. "$(dirname "$0")/lib.sh"

LOWER_IT='sysctl.* kernel\.yama\.ptrace_scope=[01]'
REBOOT='kernel\.yama\.ptrace_scope is 3.*boot'

# in_scope SCOPE root|user|'root without CAP_SYS_PTRACE': who runs perf and the workers
in_scope() {
	title="ptrace_scope $1, $2"
	echo "$1" >/proc/sys/kernel/yama/ptrace_scope || fail "$title: setting it"
	case $2 in
	root)	perf_prefix=() ;;
	user)	perf_prefix=("${AS_USER[@]}") ;;
	*)	perf_prefix=(setpriv --bounding-set=-sys_ptrace) ;;
	esac
	worker_prefix=("${perf_prefix[@]}")
}

# The orphan's parent exits at once, as a daemon's does.
command_works() {
	touch run
	launch_perf "${STACKS[@]}" -- \
		sh -c './worker child & (./worker orphan &); exec ./worker command'
	await_visits command child orphan
	end_recording
	check_covered "$title: a command is covered, with its child and an orphan" \
		command child orphan
	end_workers
}

attaching_works() {
	start_worker running
	begin_recording "${STACKS[@]}" -p $!
	await_visits running
	end_recording
	check_covered "$title: -p works" running
	end_workers
}

no_helper_is_left() {
	! grep -qsxE 'perf|branch-(tracer|engine)' /proc/[0-9]*/comm
}

# signal_perf SIGNAL: while it records a worker, whose pid is then in the file "pid"
signal_perf() {
	touch run
	# shellcheck disable=SC2016
	launch_perf "${STACKS[@]}" -- sh -c 'echo $$ >pid; exec ./worker command'
	await_visits command
	kill "-$1" "$perf_pid"
	soon perf_has_ended
} 2>/dev/null

# At scope 1 the process that the user started is not the one that records.
perf_acts_as_one_process() {
	launch_perf "${STACKS[@]}" -- sh -c 'exit 7'
	wait "$perf_pid"
	check_equal "$title: perf exits with the command's status" 7 $?

	signal_perf TERM
	end_recording
	check_equal "$title: SIGTERM ends perf, and the file is whole" "143 command" \
		"$perf_status $(cat covered)"
	end_workers

	signal_perf KILL
	wait "$perf_pid" 2>/dev/null
	check "$title: SIGKILL leaves nothing of perf behind" soon no_helper_is_left
	check "$title: SIGKILL leaves the command running" is_free "$(cat pid)"
	end_workers
}

# command_is_refused REGEX
command_is_refused() {
	check_refused "$title: a command is refused, with what to change" "$1" -j any,u
}

# attaching_is_refused REGEX
attaching_is_refused() {
	start_worker running
	check_refused "$title: -p is refused, with what to change" "$1" -j any,u -p $!
	end_workers
}

both_work() {
	command_works
	attaching_works
}

# both_are_refused REGEX
both_are_refused() {
	command_is_refused "$1"
	attaching_is_refused "$1"
}

# Ubuntu's default.
in_scope 1 user
command_works
perf_acts_as_one_process
attaching_is_refused "$LOWER_IT"
start_worker running
check_refused "$title: -u is refused, with what to change" "$LOWER_IT" -j any,u -u nobody
end_workers

in_scope 0 user
both_work
for scope in 0 1 2; do
	in_scope $scope root
	both_work
done
in_scope 2 user
both_are_refused "$LOWER_IT"
in_scope 2 'root without CAP_SYS_PTRACE'
both_are_refused "CAP_SYS_PTRACE|$LOWER_IT"

# Scope 3 comes last: it cannot be lowered without a reboot.
in_scope 3 user
both_are_refused "$REBOOT"
in_scope 3 root
both_are_refused "$REBOOT"
check_refused "$title: -a is refused, with what to change" "$REBOOT" \
	--branch-source=sw "${STACKS[@]}" -a
finish
