#!/bin/bash
# Branch stacks: the summary's advice, and its verdict for the optimisers
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"
# shellcheck source=lib/branch_rows.sh
. "$brstack_lib/branch_rows.sh"

require "summary" python3 strip c++
source=$brstack_lib/branch_advice.c

build slow branch_advice.c -O2
build fixed branch_advice.c -O2 -DFIXED -Wl,--emit-relocs
check_equal "following the advice changes no result" "$(./slow 10)" "$(./fixed 10)"

record -F 8000 -j any,u ./slow >/dev/null
for kind in unpredictable one_target nearly_always_taken short_loop; do
	check_equal "it finds the line that is $kind" "$(line_of "$source" "/* $kind */")" \
		"$(each "kind == '$kind' and srcline" summary)"
done
check_equal "the hard branch comes first" unpredictable "$(each kind summary --top 1)"
check_equal "findings go by their gains" "$(each estimated_gain summary | sort -gr)" \
	"$(each estimated_gain summary)"
screen=$(perf branch summary)
check "it fits a screen" [ "$(wc -l <<<"$screen")" -le 24 -a "$(wc -L <<<"$screen")" -le 120 ]
check_match "it calls an estimate one" 'estimated [34][0-9]% of the time' "$screen"
check_match "it names the dominant target" '100% of its calls go to twice' "$screen"
check_match "it counts the trips" 'goes round 3.0 times' "$screen"

# verdict [OPTION...]: whether the recording suits BOLT and AutoFDO, then its problems
verdict() {
	perf branch summary --json -q "$@" | python3 -c 'import json, sys
verdict = json.load(sys.stdin)["optimisers"]
print(verdict["bolt"], verdict["autofdo"], *(problem["kind"] for problem in verdict["problems"]))'
}

check_equal "BOLT needs relocations" "False True no_relocations" "$(verdict)"
check_match "and the summary says how to get them" 'emit-relocs' "$screen"

record -F 8000 -j any,u ./fixed 20000 >/dev/null
check_equal "a program with nothing to fix gets no advice" none "$(each kind summary && echo none)"
check_equal "a good recording is good enough" "True True" "$(verdict)"
check_match "and is called so" 'is good enough for BOLT and AutoFDO' "$(perf branch summary)"
check_equal "a hundredth of it is too little" "False False too_few" \
	"$(verdict --time 50%-51% -d fixed)"

mv ./fixed fixed.kept
check_equal "a missing binary is a problem" "False False missing_binary" "$(verdict)"
cp slow fixed
check_equal "so is another build" "False False mismatched_binary" "$(verdict)"
mv fixed.kept fixed

check_match "a filter by kind is refused" 'needs every kind' "$(perf branch summary -j cond 2>&1)"
check_match "a function with no branches gets no all-clear" 'Cannot tell' \
	"$(perf branch summary nothing)"

record -F 8000 -j cond,u ./fixed 5000 >/dev/null
check_match "nor does a filtered recording" 'Cannot tell' "$(perf branch summary)"
check_match "a filter is a problem" '^False False .*filtered' "$(verdict)"

strip --strip-debug -o lineless fixed
record -F 8000 -j any,u ./lineless 5000 >/dev/null
check_match "AutoFDO needs line tables" ' False .*no_lines' "$(verdict)"

cat >vector.c <<'EOF'
int all[20], nr = 20;
__attribute__((noinline)) int add(const int *all, int nr)
{
	int sum = 0;
	for (int i = 0; i < nr; i++)
		sum += all[i];
	return sum;
}
int main(void) { for (int i = 0; i < 50000000; i++) all[0] = add(all, nr); }
EOF
cc -O3 -g vector.c -o vector
record -F 8000 -j any,u ./vector
check_match "a counted loop that was vectorised gets no advice" 'No branch was found' \
	"$(perf branch summary)"

cat >shapes.cc <<'EOF'
#include <algorithm>
#include <cstdlib>
#include <vector>
struct shape { virtual int area() = 0; };
struct square : shape { int area() override; };
struct circle : shape { int area() override; };
int square::area() { return 1; }
int circle::area() { return 3; }
__attribute__((noinline)) int tail(shape *one) { return one->area(); }
int main(int argc, char **)
{
	shape *shapes[] = { new square, new circle };
	std::vector<int> all(4096);
	for (int round = 0; round < 3000; round++) {
		for (int &one : all) {
			one = random();
			one += shapes[one & 1]->area(); // mixed
			one += tail(shapes[argc - 1]);
		}
		std::sort(all.begin(), all.begin() + 1024); // sorted
	}
}
EOF
c++ -O2 -g -fno-devirtualize shapes.cc -o shapes
record -F 8000 -j any,u ./shapes
check_match "a virtual call of mixed types gets its own advice" 'Group the work' \
	"$(each "srcline == '$(line_of shapes.cc '// mixed')' and advice" summary)"
check_match "a virtual tail call has a dominant target" 'go to square::area' \
	"$(each 'symbol.startswith("tail") and evidence' summary)"
check_match "a library's branch leads back to the user's line" "$(line_of shapes.cc '// sorted')" \
	"$(each 'kind == "unpredictable" and (srcline, evidence)' summary)"

synthesize <<'EOF'
for name, second in ("once.data", 0x555555554000), ("twice.data", 0x7f0000000000):
    rec = Recording()
    for pid, base in (100, 0x555555554000), (200, second):
        at = rec.mmap("fixed", base, pid)
        rec.sample([Entry(at["choose"], at["main"], abort=1)], pid=pid)
    rec.write(name)
EOF
check_match "one PIE at two addresses is a problem" two_addresses "$(verdict -f -i twice.data)"
check_no_match "two processes at one address are none" two_addresses "$(verdict -f -i once.data)"

finish
