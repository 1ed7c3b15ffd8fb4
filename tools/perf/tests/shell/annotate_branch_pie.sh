#!/bin/bash
# Branch stacks: annotate marks position-independent code
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model pie -pie
build_model lib.so -shared
record_model <<'EOF'
rec = Recording(arch="x86_64")
rec.trace(history(load(rec, "pie")))
# The same offsets as in the program, with other odds.
rec.trace(history(load(rec, "lib.so", base=0x7f0000000000), skip_every=2))
# Another process has the two in each other's place.
rec.trace(history(load(rec, "pie", base=0x7f0000000000, pid=200), skip_every=3), pid=200)
rec.trace(history(load(rec, "lib.so", pid=200), skip_every=10), pid=200)
rec.write("perf.data")
EOF

for object in pie lib.so; do
	check_equal "annotate marks the branches of $object, wherever it was loaded" \
		"$(counted marks perf.data $object work | odds)" \
		"$(perf annotate -i perf.data --stdio --dsos $object work | marks | odds)"
done

finish
