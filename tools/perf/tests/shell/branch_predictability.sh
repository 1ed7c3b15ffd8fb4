#!/bin/bash
# Branch stacks: estimates of how hard a branch is to predict
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"
# shellcheck source=lib/branch_rows.sh
. "$brstack_lib/branch_rows.sh"

require "predictability" python3
build patterns branch_patterns.c -fno-inline
record -F 4000 -j any,u ./patterns 40000000

# estimate FUNCTION: the estimated miss rate of its branch, in whole percent
estimate() {
	each 'None if estimated_miss_share is None else int(100 * estimated_miss_share)' \
		sites -j cond,ind_call "$1"
}

for name in coin random_call; do
	check_match "$name reads above 40%" '^[45][0-9]$' "$(estimate $name)"
done
for name in alternation period_of_five echo_of_coin rotating_call; do
	check_match "$name reads below 5%" '^[0-4]$' "$(estimate $name)"
done
check_equal "sorting puts the two random ones first" "coin random_call" \
	"$(each symbol --sort estimated_misses --top 2 | sort | xargs)"
check_equal "the misses are that share of the executions" True \
	"$(each 'abs(estimated_misses - estimated_miss_share * (taken + not_taken)) <= 1' sites coin -j cond)"
check_equal "returns and direct calls have no estimate" None \
	"$(each 'type in ("RET", "CALL") and estimated_misses' | sort -u)"
check_equal "an estimate is no flag of the hardware" None "$(each mispredicted | sort -u)"

record -F 4000 -j cond,u ./patterns 5000000
check_equal "a filtered recording has no estimates" None "$(each estimated_misses | sort -u)"

synthesize <<'EOF'
import random

def write(name, stacks, flag):
    random.seed(1)
    rec = Recording("any,u,save_type")
    for _ in range(stacks):
        history = []
        while len(history) < 32:
            if random.random() < 0.5:
                history.append(Entry(0x1010, 0x1020, type="COND", **{flag: 1}))
            history.append(Entry(0x1030, 0x1000, type="UNCOND", **{flag: 1}))
        rec.sample(history[:32][::-1])
    rec.write(name)

write("few.data", 2, "predicted")
write("hit.data", 100, "predicted")
write("missed.data", 100, "mispred")
EOF
check_equal "too few observations give null" "None None" \
	"$(each '(estimated_misses, estimated_miss_share)' -j cond -f -i few.data)"
check_equal "the hardware's flags change no estimate" \
	"$(each 'estimated_miss_share > 0.4 and estimated_misses' -j cond -f -i hit.data)" \
	"$(each 'estimated_misses' -j cond -f -i missed.data)"

# missed FIELD: the CPU's own mispredictions at the ten sites that come first by FIELD
missed() {
	each 'mispredicted or 0' -f -i test.lbr --sort "$1" --top 10 |
		awk '{ n += $1 } END { print n }'
}

if cp "${BRANCH_CORPUS-}/test.lbr" . 2>/dev/null; then
	check "on a real LBR, its ten first sites have 90% of the misses of the best ten" \
		[ $((100 * $(missed estimated_misses) / $(missed mispredicted))) -ge 90 ]
else
	skip "the estimate on a real LBR" "BRANCH_CORPUS does not have test.lbr"
fi

finish
