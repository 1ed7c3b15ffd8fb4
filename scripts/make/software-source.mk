# SPDX-License-Identifier: GPL-2.0
#
# The software source on real programs and servers: what it costs, and how good
# its profiles are.

.PHONY: servers bench-overhead bench-overlap bench-memory

RUN_PYTHON := PYTHONDONTWRITEBYTECODE=1

servers: packages-redis packages-servers
	scripts/unpack-servers.sh

BENCHES += overhead overlap memory
bench-overhead bench-overlap: bench-%: all packages-bench-software-source
	PYTHONDONTWRITEBYTECODE=1 scripts/bench/$*.py

bench-memory: all packages-bench-software-source
	scripts/bench/memory.sh
