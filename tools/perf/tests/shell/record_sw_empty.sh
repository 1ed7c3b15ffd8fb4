#!/bin/bash
# Branch stacks: software source, a recording has branches, or says why not
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build subject swbranch_subject.c

runs=$(scaled 30 500)
for ((run = 0; run < runs; run++)); do
	record -j any,u -- ls >/dev/null
	[ -n "$(depths)" ] || break
done
check_equal "ls has branches, $runs times in a row" "$runs" $run
check_no_match "and nothing says that it has none" 'No branches' "$(cat record.log)"

# check_explained NAME REGEX
check_explained() {
	check_match "$1" "^No branches were recorded: .*($2)" "$(depths; cat record.log)"
}

start_server master 0
eventually grep -q '^State:.S' "/proc/$server/status"
record -b -p "$server" sleep 0.2
check_explained "a process that sleeps throughout" 'ran|run|idle|sleep'
kill_server

start_server crowd 0
record -j ind_call,u -p "$server" sleep 0.5
check_explained "a filter that no branch passes" 'filter|-j'
kill_server

record -b --delay=-1 ./subject spin 20 >/dev/null
check_explained "an event that is never enabled" .

start_server master 2
workers=$(pgrep -P "$server")
record -b -p "$server" sleep 0.5
check_match "-p on a process whose children do the work says so" children "$(cat record.log)"
hint=$(grep -oE -- '-p [0-9,]+' record.log | tail -n 1)
for worker in $workers; do
	check_match "and names a child after -p" "\\<$worker\\>" "$hint"
done
# shellcheck disable=SC2086
record -b $hint sleep 1
check_equal "which samples them" 2 "$(threads_in leaf)"
check_no_match "and needs no hint" children "$(cat record.log)"
kill_server

finish
