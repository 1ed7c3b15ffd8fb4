#!/bin/bash
# Branch stacks: software source, a whole cgroup or user
# SPDX-License-Identifier: GPL-2.0
#
# The cgroup and the user are this test's own, so it stops nobody else's process.

# shellcheck source=lib/swbranch_workers.sh
. "$(dirname "$0")/lib/swbranch_workers.sh"

test_cgroup() {
	local service

	if ! find_cgroups; then
		skip "-a -G" "no cgroup hierarchy with perf_event is writable"
		return
	fi
	service=${own_cgroup:+$own_cgroup/}perf-test-$$
	make_service "$service" || fail "making cgroups"
	check_cgroup "-a -G" "$service" -e cpu-clock:u -j any,u -a -G "$service"
}

# is_taken UID: an account or a running process has that uid
is_taken() {
	getent passwd "$1" >/dev/null || grep -qsE "^Uid:.*\<$1\>" /proc/[0-9]*/status
}

test_user() {
	local uid=$((2000000000 + $$))

	while is_taken $uid; do
		uid=$((uid + 1))
	done
	if ! setpriv --reuid=$uid --regid=$uid --clear-groups true 2>/dev/null; then
		skip "-u" "this container has no spare uid to give"
		return
	fi
	check_user "-u" $uid -e cpu-clock:u -j any,u -u $uid
}

test_cgroup
test_user
finish
