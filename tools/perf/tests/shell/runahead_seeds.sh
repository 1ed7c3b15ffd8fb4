#!/bin/bash
# Branch stacks: run-ahead agrees with the CPU under many seeds (long)
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

for seed in $(seq 50); do
	check_match "the engine agrees with the CPU, with RUNAHEAD_SEED=$seed" ': Ok$' \
		"$(RUNAHEAD_SEED=$seed perf test -v "random instructions and states" 2>&1)"
	check_match "and on random programs" ': Ok$' \
		"$(RUNAHEAD_SEED=$seed perf test -v "Run-ahead: random programs" 2>&1)"
done
finish
