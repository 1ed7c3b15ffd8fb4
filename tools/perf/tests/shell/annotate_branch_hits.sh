#!/bin/bash
# Branch stacks: annotate credits each branch to its own addresses
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
record_model <<'EOF'
rec = Recording("any,u,save_type", arch="x86_64")
at = load(rec, "prog")
rec.trace(history(at))
rec.write("perf.data")

# One row of the report, whose first entry is the only one of its type.
rec = Recording("any,u,save_type", arch="x86_64")
at = load(rec, "prog")
rec.sample([Entry(at["L_last"], at["L_body"], type="UNCOND")] +
           [Entry(at["L_again"], at["L_body"], type="COND")] * 3)
rec.write("row.data")
EOF

check_equal "annotate --stdio2 gives each instruction its own hits" \
	"$(counted hits perf.data prog work)" \
	"$(perf annotate -i perf.data --stdio2 -n work | hits)"

types=$(perf script -i row.data -F brstack | grep -oE '/(UN)?COND')
check_equal "the branch statistics count each entry by its own type" \
	"$(sort <<<"$types" | uniq -c | awk -v all="$(wc -l <<<"$types")" \
		'{ printf "%s: %.1f%%\n", substr($2, 2), 100 * $1 / all }')" \
	"$(perf report -i row.data --stdio | awk '/^ *(UN)?COND:/ { print $1, $2 }')"

finish
