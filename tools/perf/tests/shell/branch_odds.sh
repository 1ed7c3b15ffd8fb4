#!/bin/bash
# Branch stacks: perf branch on a program with known odds
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

require "known odds" python3 objdump dot
cp "$brstack_lib/branch_odds.py" .

build odds branch_odds.c -fno-inline
build other branch_odds.c -fno-inline -DTAKEN_IN_FOUR=3
record -F 10000 -j any,u ./other 20000000
mv perf.data other.data
record -F 10000 -j any,u ./odds 20000000

"${AS_USER[@]}" python3 branch_odds.py "the software source" perf.data ||
	fail "every view gives the known odds"

check_match "Graphviz renders the graph" '<svg' "$(perf branch graph coin_toss | dot -Tsvg)"
check_equal "diff of two builds puts the changed branch first" "one_in_four 50" \
	"$(perf branch diff other.data perf.data --json | python3 -c 'import json, sys
row = json.load(sys.stdin)["rows"][0]
print(row["symbol"], 10 * round(10 * abs(row["change"])))')"

# At -O2, part of add()'s loop lies before its header, and part of split()'s in split.cold.
cat >shapes.c <<'EOF'
volatile int sink, three = 3, seven = 7;
__attribute__((noipa)) void work(void) { sink++; }
__attribute__((noipa, cold)) void rare(void) { sink--; }
__attribute__((noipa)) void add(int n)
{
	for (int i = 0; i < n; i++) if (i & 1) work(); else sink += 2;
}
__attribute__((noipa)) void split(int n)
{
	for (int i = 0; i < n; i++) { if (i == three) rare(); work(); }
}
int main(void) { for (int i = 0; i < 5000000; i++) { add(seven); split(seven); } }
EOF
for level in 0 2; do
	cc -O$level -w shapes.c -o shapes
	record -F 10000 -j any,u ./shapes
	for symbol in add split; do
		check_equal "loops gives one loop of seven trips in $symbol, at -O$level" 7 \
			"$(perf branch loops $symbol --csv -q |
			   awk -F, 'NR > 1 { printf "%.0f\n", $4 }')"
	done
done

# An interpreter of 200 operations, each a chain of tests that never fail.
python3 - >interpreter.c <<'EOF'
print("volatile int sink = 1; int main(void) { for (unsigned i = 0; i < 30000000; i++)")
print("switch (i % 2 ? i % 8 : i * 2654435761u % 200) {")
for case in range(200):
    print(f"case {case}: if (!sink) return 1; if (!sink) return 2; sink |= {case}; break;")
print("} }")
EOF
cc -O1 -w interpreter.c -o interpreter
record -F 4000 -j any,u ./interpreter
read -r _ _ width height _ < <(perf branch graph main -q | sed 's/size="[^"]*", //' | dot -Tplain)
check "an interpreter's graph fits a screen without shrinking" \
	[ "${width%.*}" -lt 20 -a "${height%.*}" -lt 11 ]
check_match "its chains are merged" 'blocks in a row' "$(perf branch graph main -q)"
check "--all has its cold blocks" \
	[ "$(perf branch graph main -q --all | grep -c ' times')" -ge 100 ]

record -z -F 10000 -j any,u ./odds 50000000
head -c $(($(stat -c %s perf.data) * 2 / 3)) perf.data >cut.data
check_match "a compressed recording that is cut short is read" 'IND_CALL.*often' \
	"$(perf branch targets -f -i cut.data)"
check_match "a compressed recording is read" 'IND_CALL.*often' "$(perf branch targets)"
check_match "a recording is read as it is made" 'IND_CALL.*often' \
	"$("${RECORD[@]}" -q -o - -j any,u ./odds 5000000 | perf branch targets)"

finish
