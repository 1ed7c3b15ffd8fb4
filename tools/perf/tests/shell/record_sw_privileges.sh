#!/bin/bash
# Branch stacks: software source, privileges and confinement
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build subject swbranch_subject.c
build watch swbranch_watch.c

# field NAME: the distinct values in that line of the engine's status
field() {
	sed -n "s/^$1://p" "/proc/$engine/status" | xargs -n 1 | sort -u | xargs
}

check_confined() {
	local name="the engine of $1" set

	start_server crowd 0
	start_recording -b -p "$server"
	eventually is_visited "$server"
	runs_for "$server" 20
	if ! find_helpers; then
		fail "$name is a process of its own"
	else
		for set in CapInh CapPrm CapEff CapAmb; do
			check_match "$name has no capability in $set" '^0+$' "$(field $set)"
		done
		check_no_match "$name is not root" '\<0\>' "$(field Uid; field Gid; field Groups)"
		check_equal "$name cannot gain privileges" 1 "$(field NoNewPrivs)"
		check_equal "$name has a seccomp filter" 2 "$(field Seccomp)"
		check_range "$name has one that it did not inherit" \
			$(($(awk '/^Seccomp_filters/ { print $2 }' /proc/$$/status) + 1)) 1000 \
			"$(field Seccomp_filters)"
		check_contents "$name"
	fi
	stop_recording
	check_equal "$name has run bursts" 1 "$(threads_in leaf)"
	kill_server
}

check_contents() {
	local maps

	if ! maps=$(cat "/proc/$engine/maps" 2>/dev/null); then
		skip "$1 has no perf ring" "only root can read its mappings"
		return
	fi
	check_no_match "$1 has no perf ring" perf_event "$maps"
	check_no_match "$1 has no mapping that is writable and executable" '^[^ ]* .wx' "$maps"
	check_no_match "$1 holds neither an event nor the recording" 'perf_event|perf\.data' \
		"$(ls -l "/proc/$engine/fd")"
}

check_confined "a user"

if [ "$(id -u)" != 0 ]; then
	skip "recording as root, and programs that change their user" "this is not root"
	finish
fi

install -o 1 -m 4755 subject setuid
kept=$("${AS_USER[@]}" ./setuid identity | sort)
aimed "a set-uid exec keeps its privilege" "$kept" -b -F 4000 ./subject exec_setuid 30
aimed "so does one by a second thread" "$kept" -b -F 4000 ./subject thread_execs 30
chmod 4711 setuid
record -b -F 4000 ./subject exec_setuid 30 >/dev/null
check_match "one that cannot be read is said to have lost it" 'has lost that privilege' \
	"$(cat record.log)"
chmod 4755 setuid

# Record as root of a user namespace, whose uid 1 maps to a second uid outside it.
if "${AS_USER[@]}" unshare --user true 2>/dev/null; then
	mkfifo -m 666 unshared mapped
	"${AS_USER[@]}" unshare --user sh -c 'echo >unshared; read -r _ <mapped; exec "$@"' - \
		"${RECORD[@]:${#AS_USER[@]}}" -b ./subject drop_root 300 >said 2>record.log &
	read -r _ <unshared
	for map in uid_map gid_map; do
		cat <<<$'0 65534 1\n1 65533 1' >"/proc/$!/$map"
	done
	echo >mapped
	wait $!
	check_match "in a user namespace, a program can give up root" 'effective user 1' \
		"$(cat said)"
	check_equal "and is sampled afterwards" 1 "$(threads_in leaf)"
else
	skip "root in a user namespace" "a user cannot make a user namespace"
fi

# From here on, root records.
RECORD=("${RECORD[@]:${#AS_USER[@]}}")
perf() {
	command perf "$1" -f "${@:2}"
}

if setpriv --dump --dump | grep -q '^Effective capabilities:.*sys_ptrace'; then
	check_confined root
	record -b ./subject drop_root 300 >/dev/null
	check_equal "root samples a daemon that gives up root" 1 "$(threads_in leaf)"
else
	skip "root samples another user" "root does not have CAP_SYS_PTRACE here"
fi

RECORD=(setpriv --bounding-set -sys_ptrace "${RECORD[@]}")
chmod go+x .
check_equal "without CAP_SYS_PTRACE, a set-uid program keeps its privilege" "$(./setuid identity)" \
	"$(record -b ./setuid identity)"
check_match "or, if it came inside a visit, is said to have lost it" \
	'effective user 1|has lost that privilege' \
	"$(record -b ./subject drop_and_exec; cat record.log)"
record -b ./subject drop_root 300 >/dev/null
check_match "without it, perf names what a daemon that gives up root needs" CAP_SYS_PTRACE \
	"$(cat record.log)"
check_no_match "and does not tell root to record as root" '[Rr]ecord as root' "$(cat record.log)"

finish
