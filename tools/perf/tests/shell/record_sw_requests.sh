#!/bin/bash
# Branch stacks: software source, what is accepted and what is refused
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

# refused WORDS ARGUMENT...: the message has WORDS, and the command that it suggests works
refused() {
	local name="${*:2} is refused" suggestion

	rm -f started
	if record "${@:2}" -- touch started || [ -e started ]; then
		fail "$name" "the program ran"
		return
	fi
	check_match "$name by name" "$1" "$(cat record.log)"
	suggestion=$(sed -n 's/^This works[^:]*: //p' record.log)
	check "$name with a command that works" "${AS_USER[@]}" \
		sh -c "$suggestion >/dev/null && test -e started"
}

refused "'k'" -j any,k
refused "'k'" -j k
refused "'k'" -j any_call,u,k
for word in in_tx no_tx abort_tx stack counter; do
	refused "'$word'" -j "any,$word"
done
refused "'branch-misses" -b -e branch-misses
refused "'cycles:k'" -b -e cycles:k
refused "'k' from 'cpu-clock:uk'" -j any,u -e cpu-clock:uk
refused 'one event' -b -e cpu-clock,task-clock
refused '--overwrite' -b --overwrite

for bad in --branch-depth=0 --branch-depth=1025 --branch-depth=x --branch-source=lbr; do
	record -b $bad true
	check_match "$bad is an error" "^${bad%=*} is .*, not '${bad#*=}'" "$(cat record.log)"
done
record true
check_match "--branch-source=sw asks for -b or -j" 'without -b or -j' "$(cat record.log)"

finish
