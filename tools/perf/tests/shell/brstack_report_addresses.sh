#!/bin/bash
# Branch stacks: report, one branch at several load addresses
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

mixed_recording perf.data

check_equal "report has one addr_from row for a branch, wherever it was loaded" \
	"$(count brstacksym '{ print from }')" "$(rows addr_from)"
check_equal "report has one addr_to row for a target, wherever it was loaded" \
	"$(count brstacksym '{ print to }')" "$(rows addr_to)"

# libtwo.so's functions have the same offsets and sizes as libone.so's.
build libtwo.so "-fPIC -shared" a_rather_long_name zeta
synthesize <<'EOF'
rec = Recording()
for pid, name, function in (100, "libone.so", "delta"), (200, "libtwo.so", "a_rather_long_name"):
    place = rec.mmap(name, 0x7f0000000000, pid)[function] + 0x20
    rec.sample([(place, place + 0x10)] * (pid // 100), pid=pid, ip=1 << 63, kernel=True)
rec.write("twins.data")

rec = Recording()
for pid in 100, 200:
    rec.mmap_range("/missing", pid << 20, 4096, pid=pid)
    rec.sample([((pid << 20) + 0x20, (pid << 20) + 0x30)], pid=pid)
rec.write("missing.data")
EOF

check_equal "report keeps apart two objects' functions at one offset" \
	"$(count brstacksym '{ print fn(from), fn(to) }' -i twins.data)" \
	"$(rows symbol_from,symbol_to -i twins.data)"
check_equal "report keeps apart two objects' source lines at one address" \
	"$(count brstack '{ print comm ".c", comm ".c" }' -i twins.data)" \
	"$(rows srcline_from,srcline_to -i twins.data | sed 's/:[0-9]*//g')"
check_match "report gives addr_from its whole name and its own privilege" \
	'\[\.\] a_rather_long_name\+0x20' "$(perf report --stdio -s addr_from -i twins.data)"
check_equal "report has one row for a branch with no symbol, wherever it was loaded" \
	"$(count brstackoff '{ print from, to }' -i missing.data)" \
	"$(rows symbol_from,symbol_to -i missing.data | sed 's/0x0*/0x/g')"

finish
