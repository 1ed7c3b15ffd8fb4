#!/bin/bash
# Branch stacks: run-ahead agrees with the CPU under many seeds (long)
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

if [ "$(uname -m)" = aarch64 ]; then
	tests=("random integer instructions" "random branches" "random loads and stores"
	       "random floating point and Neon")
else
	tests=("random instructions and states" "Run-ahead: random programs")
fi

for seed in $(seq 50); do
	for test in "${tests[@]}"; do
		check_match "the engine agrees with the CPU on $test, with RUNAHEAD_SEED=$seed" \
			"$test *: Ok\$" "$(RUNAHEAD_SEED=$seed perf test -v "$test" 2>&1)"
	done
done
finish
