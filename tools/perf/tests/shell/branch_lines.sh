#!/bin/bash
# Branch stacks: inlined functions, counts by line, calls, and the lines of a switch
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"
# shellcheck source=lib/branch_rows.sh
. "$brstack_lib/branch_rows.sh"
# shellcheck source=lib/llvm.sh
. "$brstack_lib/llvm.sh"

require "lines" python3 c++ clang++ llvm-symbolizer
if ! perf check feature dwarf >/dev/null; then
	skip "lines" "perf was built without libdw"
	exit 2
fi

cat >search.cc <<'EOF'
#include <algorithm>
#include <vector>
template <class T> static inline bool has(const std::vector<T> &all, T one)
{
	return std::binary_search(all.begin(), all.end(), one); // mine
}
int main()
{
	std::vector<unsigned> all;
	unsigned found = 0;
	for (unsigned i = 0; i < 4096; i++)
		all.push_back(3 * i);
	for (unsigned i = 0; i < 20000000; i++)
		found += has(all, i * 2654435761u >> 18);
	return !found;
}
EOF
cat >search.rs <<'EOF'
fn main() {
    let all: Vec<u32> = (0..4096).map(|i| 3 * i).collect();
    let mut found = 0;
    for i in 0..500_000u32 {
        let wanted = i.wrapping_mul(2654435761) >> 18;
        found += all.iter().any(|&one| one == wanted) as u32; // mine
    }
    std::process::exit((found == 0) as i32);
}
EOF

# The FILE:LINE chain of inlined calls at each site, according to llvm-symbolizer.
symbolized() {
	each '"0x" + address' -d search | llvm-symbolizer --basenames --functions=none -e search |
		awk -F : 'NF { chain = chain (n++ ? " " : "") $1 ":" $2 }
			  !NF { print (n > 1 ? chain : "None"); chain = ""; n = 0 }'
}

for compiler in c++ clang++ rustc; do
	(require "inlined functions, by $compiler" $compiler) || continue
	source=search.cc
	flags=(-O2 -g)
	[ $compiler != rustc ] || { source=search.rs; flags=(-O -g); }
	$compiler "${flags[@]}" -o search $source
	record -F 4000 -j any,u ./search

	check_equal "the inlined chains are llvm-symbolizer's, by $compiler" "$(symbolized)" \
		"$(each 'inlined and " ".join(f.rsplit(" at ")[-1] for f in inlined.split("; "))' \
			-d search)"
	check_match "a chain names its functions, by $compiler" \
		'(binary_search|any).* at .*; .*main at ' \
		"$(each inlined -d search --top 5)"
	check_equal "lines counts a library's branches at the user's line, by $compiler" \
		"$(line_of $source '// mine')" "$(each srcline lines --top 1)"
	check_match "--inline shows that line in a table, by $compiler" \
		"^ *inlined into .* at $(line_of $source '// mine')\$" \
		"$(perf branch --inline --top 5)"
done
check_no_match "a table has no chains without --inline" 'inlined into' "$(perf branch)"

cat >machine.c <<'EOF'
volatile int sink;
void leaf(void) { sink++; }
void twice(void) { leaf(); leaf(); sink++; }
void step(unsigned int state)
{
	switch (state % 5) {
	case 0: sink += 3; break;
	case 1: leaf(); break;
	case 2: twice(); break;
	case 3: sink *= 7; break;
	case 4: sink ^= 9; break;
	}
}
int main(void) { for (unsigned int i = 0; i < 50000000; i++) step(i); }
EOF
cc -O0 -g machine.c -o machine
record -F 4000 -j any,u ./machine

# by_key: adds up the second column by the first
by_key() {
	awk '{ sum[$1] += $2 } END { for (key in sum) print key, sum[key] }' | sort
}

check_equal "lines adds up the sites of each line" \
	"$(each '(srcline, taken + not_taken)' sites step | by_key)" \
	"$(each '(srcline, taken + not_taken)' lines step | sort)"
check_equal "lines leaves out no entry" "$(each '("all", count)' sites | by_key)" \
	"$(each '("all", count)' lines | by_key)"

# From perf script: CALLER>CALLEE and a count.
calls=$(entries brstacksym | sed -nE 's,^([a-z]+)\+0x[0-9a-f]+/([a-z]+)\+0x0/.*,\1>\2 1,p' |
	grep -E '>(step|twice|leaf) ' | by_key)
check_equal "calls gives each function's callers" "$calls" \
	"$(each 'relation == "called by" and (f"{other_symbol}>{symbol}", count)' calls \
		step,twice,leaf | sort)"
check_equal "and its callees" "$calls" \
	"$(each 'relation == "calls" and (f"{symbol}>{other_symbol}", count)' calls \
		main,step,twice | grep -v '^main>[^s]' | sort)"
check_equal "a caller's share is of the calls to the function" "twice 67 step 33" \
	"$(each '(other_symbol, round(100 * share))' calls leaf | xargs)"

cases=$(for n in 0 1 2 3 4; do line_of machine.c "case $n"; done | sort)
check_equal "a switch's targets show their lines" "$cases" \
	"$(perf branch targets step -q | awk 'NR > 1' | grep -oE 'machine.c:[0-9]+' |
	   grep -vx "$(line_of machine.c switch)" | sort)"
check_equal "so do the three that annotate lists" 3 \
	"$(perf annotate --stdio step | grep '; to step+' | grep -oE 'machine.c:[0-9]+' |
	   sort -u | grep -cxF "$cases")"

finish
