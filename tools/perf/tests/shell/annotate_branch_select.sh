#!/bin/bash
# Branch stacks: annotate keeps stacks whose sample fell elsewhere
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model prog
build_model lib.so -shared
record_model <<'EOF'
rec = Recording(arch="x86_64")
at = load(rec, "prog")
lib = load(rec, "lib.so", base=0x7f0000000000)
# Each place that is sampled is reached with other odds.
for ip, odds in (at["work"], 2), (at["driver"], 3), (lib["often"], 5), (0x1000, 7):
    rec.trace(history(at, skip_every=odds), ip=ip)
rec.trace(history(lib))
rec.write("perf.data")
EOF

check_equal "annotate --stdio SYMBOL counts every stack" \
	"$(counted marks perf.data prog work | odds)" \
	"$(perf annotate -i perf.data --stdio work | sed -n '/of prog for/,/jmp/p' | marks | odds)"
check_equal "annotate --stdio --dsos counts every stack" \
	"$(counted marks perf.data prog work | odds)" \
	"$(perf annotate -i perf.data --stdio --dsos prog work | marks | odds)"
check_equal "annotate --stdio2 --dsos counts every stack, and shows no other object" \
	"$(counted hits perf.data prog work)" \
	"$(perf annotate -i perf.data --stdio2 -n --dsos prog work | hits)"

finish
