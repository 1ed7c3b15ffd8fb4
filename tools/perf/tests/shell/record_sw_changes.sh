#!/bin/bash
# Branch stacks: software source, code that changes
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

for version in 0 1; do
	build "changes-$version" swbranch_changes.c -no-pie -fno-inline -DVERSION=$version
	build "library-$version.so" swbranch_changes.c -shared -fPIC -DVERSION=$version
done

# check_fresh NAME COMMAND...
check_fresh() {
	local seen

	record -v -j any,u -F 4000 -- "${@:2}" || fail "$1: the program runs" "$(tail record.log)"
	# Compare raw addresses, since perf cannot take symbols from an overwritten file.
	entries brstack | cut -d/ -f2 | sort -u >targets
	seen=$(nm changes-0 | sed 's/^0*/0x/' | grep -Fwf targets | grep -oE '(right|wrong)$')
	check_equal "$1: no burst runs the code that was there before" right "$seen"
}

# check_noticed NAME: a burst began on the engine's stale copy of the code, and was ended for it
check_noticed() {
	check_match "$1: the burst that assumed the old code is counted" \
		'ended early: code that changed' "$(cat record.log)"
}

for how in jit mprotect file alias dlopen; do
	check_fresh "$how, between bursts" ./changes-0 $how 30000000 6
	[ $how = jit ] || check_noticed $how
	check_fresh "$how, within bursts" ./changes-0 $how 100 10000
done

# shellcheck disable=SC2016
check_fresh "exec of a file that was overwritten" \
	sh -c 'for v in 0 1 0 1; do cp changes-$v program; ./program exec 50000000 1; done'
check_noticed exec

finish
