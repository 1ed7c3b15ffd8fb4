#!/bin/bash
# Branch stacks: script, the same bytes as an unpatched perf
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

# Addresses and cycles of every length, every flag, empty slots and a very deep stack.
synthesize <<'EOF' >expected
rec = Recording("any,u,save_type")
rec.mmap("prog")
names = ["", *TYPES[1:15], "FAULT_ALGN"]
specs = ["-", "SPEC_WRONG_PATH", "NON_SPEC_CORRECT_PATH", "SPEC_CORRECT_PATH"]
cycles = [0, 9, 10, 99, 100, 999, 1000, 9999, 10000, 65535]
entries = [Entry((1 << n % 65) - 1, 0xfedcba9876543210 >> n % 67, n & 1, n >> 1 & 1, n >> 2 & 1,
                 n >> 3 & 1, cycles[n % 10], n // 16 % 16, n // 3 % 4) for n in range(2000)]
for stack in entries, [], [Entry(0, 0)] * 3, entries[:1]:
    rec.sample(stack)
    print("".join(f" {e.source:#x}/{e.target:#x}/{'P' if e.predicted else '-M'[e.mispred]}/"
                  f"{'-X'[e.in_tx]}/{'-A'[e.abort]}/{e.cycles}/{names[e.type]}/{specs[e.spec]} "
                  for e in stack))
rec.write("edges.data")

rec.sample([Entry(1, 2, type="EXTEND_ABI", new_type=n) for n in range(16)])
rec.write("new_types.data")
EOF
check "script -F brstack prints what the file holds" \
	cmp expected <(perf script -F brstack -i edges.data)

synthesize <<'EOF' >expected
rec = Recording()
for n in range(65):
    pid, ip = (7, 7, 4194304, 123456789)[n % 4], (1 << n) - 1
    rec.sample([(1, 2)] * (n % 2), ip=ip, pid=pid, kernel=n > 47)
    print(f"{pid:7}/{pid:<7}  {ip:16x}" + " 0x1/0x2/-/-/-/0//- " * (n % 2))
rec.write("tasks.data")
EOF
check "script pads tasks and addresses of every length" \
	cmp expected <(perf script -F pid,tid,ip,brstack -i tasks.data)

if [ ! -x "${PERF_STOCK-}" ]; then
	skip "script prints what an unpatched perf does" "PERF_STOCK is not set"
	finish
fi

# every_list PERF FILE: run perf script with many -F lists, BOLT's and llvm-profgen's among them
every_list() {
	local fields

	for fields in brstack pid,brstack pid,ip,brstack "ip,brstack --show-mmap-events" \
		+brstack ip,dso,brstack ip,dsoff,brstack brstacksym ip,sym,dso,brstacksym \
		brstackoff ip,dso,brstackoff tid,brstack pid,tid,ip,brstack ip,flags,brstack \
		"ip,brstack "{--pid=200,--tid=100,--comms=first,--dsos=prog,--symbols=beta,-G}; do
		# shellcheck disable=SC2086
		"$1" script -f -i "$2" -F $fields 2>/dev/null || echo "$1 failed on $fields"
	done
}

mixed_recording plain.data
mixed_recording callchains.data callchains=True
mixed_recording pipe.data pipe=True
for file in new_types.data plain.data callchains.data pipe.data \
	"${BRANCH_CORPUS-}"/perf.data.{branch-4.14,callgraph_and_branch-3.8,branch_stack_spec}; do
	name="script prints what an unpatched perf does: ${file##*/}"
	if [ -f "$file" ]; then
		check "$name" cmp <(every_list "$PERF_STOCK" "$file") <(every_list perf "$file")
	else
		skip "$name" "BRANCH_CORPUS does not hold it"
	fi
done

finish
