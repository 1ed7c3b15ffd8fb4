# SPDX-License-Identifier: GPL-2.0
#
# What the software source costs, and how good its profiles are.

.PHONY: bench-overhead bench-overlap bench-memory

BENCHES += overhead overlap memory
bench-overhead bench-overlap: bench-%: all packages-bench-software-source
	PYTHONDONTWRITEBYTECODE=1 scripts/bench/$*.py

bench-memory: all packages-bench-software-source
	scripts/bench/memory.sh
