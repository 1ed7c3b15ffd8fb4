#!/bin/bash
# Branch stacks: software source, what is accepted and what is refused
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/branch_machine.sh
. "$(dirname "$0")/lib/branch_machine.sh"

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
refused "'br_inst_retired.near_taken:k'" -b -e br_inst_retired.near_taken:k -c 500009
refused "'k'" -e cycles/branch_type=k/
refused ':S' -b -e cpu-clock:S
refused '--all-kernel' -b --all-kernel
refused "'in_tx'" -j in_tx -e page-faults -RWn --threads

for bad in --branch-depth=0 --branch-depth=1025 --branch-depth=x --branch-source=lbr; do
	record -b $bad true
	check_match "$bad is an error" "^${bad%=*} is .*, not '${bad#*=}'" "$(cat record.log)"
done
record true
check_match "--branch-source=sw asks for -b or -j" 'without -b or -j' "$(cat record.log)"

# suggests EXPECTED ARGUMENT...: perf record refuses, and suggests "perf record EXPECTED"
suggests() {
	typed record "${@:2}" && fail "${*:2} is refused" "$(said)"
	check_equal "the suggestion for ${*:2}" "perf record $1" "$(suggestion)"
}

machine none
suggests '--branch-source=sw -e cycles:u -j any,u -a -o my.data -- sleep 180' \
	-e cycles:u -j any,u -a -o my.data -- sleep 180
check_match "-a is refused for other people's sake" "stop other people's processes" "$(said)"
suggests '--branch-source=sw -b -C 0 true' -b -C 0 true
suggests '--branch-source=sw -b' -b
suggests '--branch-source=sw -ba true' --branch-source auto -ba true
suggests '--out=x -j u,cond --freq 99 -z3 true' --out=x --branch-f k,cond --freq 99 -z3 true
suggests '-N -b -o -R -g true -R' -NbRo -R -g true -R
suggests '-b -e branches:u -c 1000 true' -b -e branch-misses -c 1000 -e page-faults true

# shellcheck disable=SC2016
words=("it's" '' 'a  b' '$HOME' '*' '"' "\\" '~' '-j')
typed record -N -j any,k -o "o'ut put" -- sh -c 'printf "%s\n" "$@" >words' sh "${words[@]}"
check "a suggestion with awkward words works" follow
check_equal "its workload gets the same words" "$(printf '%s\n' "${words[@]}")" "$(cat words)"
check "and its output has the same name" test -s "o'ut put"

finish
