#!/bin/bash
# Branch stacks: software source, every filter on a labelled program
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

build kinds swbranch_kinds.S -nostdlib -static -DROUNDS=500000

declare -A selects=(
	[cond]=COND [any_call]='CALL|IND_CALL' [call]=CALL [ind_call]=IND_CALL
	[any_ret]=RET [ind_jmp]=IND
)
words=("${!selects[@]}")

# labelled TYPES: "FROM TO TYPE" for each branch of those types, from the symbol table
labelled() {
	nm kinds | awk -v types="^($1)\$" '
		{ sub(/^0*/, "0x", $1); at[$3] = $1 }
		END {
			for (label in at) {
				if (split(label, part, "_") < 3 || part[1] != "from")
					continue
				type = substr(label, length(part[2]) + 7)
				if (type ~ types)
					print at[label], at["to_" part[2]], type
			}
		}' | sort
}

recorded() {
	entries brstack | awk -F/ '{ print $1, $2, $7 }' | sort -u
}

for ((set = 1; set < 1 << ${#words[@]}; set++)); do
	filter='' types=''
	for i in "${!words[@]}"; do
		((set >> i & 1)) && filter+=${words[i]}, types+="|${selects[${words[i]}]}"
	done
	record -B -j "${filter}save_type" ./kinds
	check_equal "-j ${filter%,} gives those branches and no others" \
		"$(labelled "${types#|}")" "$(recorded)"
done

for filter in any,save_type save_type u,save_type any,cond,save_type,hv,no_flags,no_cycles; do
	record -j $filter ./kinds
	check_equal "-j $filter gives every branch" "$(labelled '.*')" "$(recorded)"
done

record -b ./kinds
check_equal "-b gives every branch, with no type" "$(labelled '.*' | sed 's/[A-Z_]*$//')" \
	"$(recorded | sed 's/-$//')"
check_equal "prediction and cycles are left unrecorded" "- 0" \
	"$(entries brstack | awk -F/ '{ print $3, $6 }' | sort -u)"
check_equal "a sample's ip is its newest entry's target" 0 \
	"$(stacks ip | awk '{ split($2, e, "/"); bad += e[2] != "0x" $1 }
			    END { if (NR) print bad }')"

# Allow one short stack: the last burst may end at the program's exit.
record -j ind_jmp ./kinds
check_range "a filtered stack is filled to 32 entries" 0 1 \
	"$(perf script -F brstack | awk 'NF { short += NF != 32 } END { if (NR > 1) print short }')"

# priv is bits 30 to 32 of an entry's flags, and perf prints it nowhere.
flags_after() {
	od -An -v -tx8 -w8 perf.data | grep -x -A 2 " 0*$1" | awk 'NR % 4 == 3' | sort | uniq -c |
		sort -nr | awk 'NR == 1 { print $2 }'
}
from=$(nm kinds | awk '$3 == "from_pointer_IND_CALL" { print $1 }')
record -j ind_call,priv ./kinds
check_equal "priv says user" 0000000040000000 "$(flags_after "$from")"

record -j u ./kinds
check_match "a bare -j u keeps its level" 'branch_sample_type: USER\|ANY' "$(perf evlist -v)"
check_no_match "and needs no notice" 'user mode only' "$(cat record.log)"
record -j save_type ./kinds
check_match "a bare -j save_type means any" 'branch_sample_type: USER\|ANY\|TYPE_SAVE' \
	"$(perf evlist -v)"
check_match "the file names the event that was sampled" '^cpu-clock' "$(perf evlist)"

finish
