#!/bin/bash
# Branch stacks: annotate shows no figure that was not recorded
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
record_model <<'EOF'
for words, kinds in ("cond", ["COND"]), ("stack,any_call", ["CALL", "COND"]), ("any,no_tx", []):
    rec = Recording(words + ",u", arch="x86_64")
    entries = history(load(rec, "prog"), cycles=True)
    rec.trace([entry for entry in entries if entry.type in kinds or not kinds])
    rec.write(words + ".data")

rec = Recording(arch="x86_64")
rec.trace(history(load(rec, "prog"), flags=False))
rec.write("bare.data")
EOF

for words in cond stack,any_call any,no_tx; do
	check_no_match "annotate --stdio infers no runs from -j $words" '#.* [-+][0-9.]+%' \
		"$(perf annotate -i $words.data --stdio work)"
	check_match "annotate --stdio2 infers no IPC from -j $words" 'IPC: not recorded' \
		"$(perf annotate -i $words.data --stdio2 work)"
done

check_equal "annotate gives no prediction ratio where none was recorded" \
	"$(counted marks bare.data prog work)" "$(perf annotate -i bare.data --stdio work | marks)"
check_no_match "annotate gives no IPC where no cycles were recorded" 'IPC' \
	"$(perf annotate -i bare.data --stdio2 work)"
check_match "report gives no IPC where no cycles were recorded" '\] work +- *$' \
	"$(perf report -i bare.data --stdio -s symbol_from)"

finish
