# SPDX-License-Identifier: GPL-2.0
#
# The software source on real programs and servers: what it costs, and how good
# its profiles are.

SOFTWARE_BENCHES := $(addprefix bench-,overhead overlap pause latency loops short breakdown advice)

.PHONY: servers demo-service test-demo-service test-redis test-servers test-cpython \
	bench-memory $(SOFTWARE_BENCHES)

RUN_PYTHON := PYTHONDONTWRITEBYTECODE=1

servers: packages-redis packages-servers
	scripts/build/unpack-servers.sh

demo-service: all packages-redis ## Record Redis under load, and report
	$(RUN_PYTHON) scripts/bench/servers.py redis scripts/demo/service.sh

SUITES += demo-service
test-demo-service: all packages-redis
	$(RUN_PYTHON) scripts/test/demo-service.sh

SUITES += redis
test-redis: all stock packages-redis packages-bench-software-source
	$(RUN_PYTHON) scripts/bench/fairness.py redis

LONG_SUITES += servers
test-servers: all stock servers packages-bench-software-source
	$(RUN_PYTHON) scripts/bench/fairness.py redis nginx postgres

LONG_SUITES += cpython
test-cpython: all packages-cpython
	scripts/test/cpython.sh

# BENCH_ARGS="SECONDS NAME..." shortens one of these, or runs a part of it.
BENCHES += overhead overlap memory pause latency loops short breakdown advice
bench-overhead bench-overlap bench-pause: servers
bench-latency: packages-redis
bench-pause bench-short: first-release
bench-pause bench-latency bench-loops bench-short bench-breakdown: stock
$(SOFTWARE_BENCHES): bench-%: all packages-bench-software-source
	$(RUN_PYTHON) scripts/bench/$*.py $(BENCH_ARGS)

bench-memory: all packages-bench-software-source
	scripts/bench/memory.sh $(BENCH_ARGS)
