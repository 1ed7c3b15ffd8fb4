# SPDX-License-Identifier: GPL-2.0
#
# Reading recordings: the sanitizer build of perf, the fuzzer, and the speed of the readers.

.PHONY: perf-sanitize test-sanitize fuzz test-fuzz bench-reading

# Unoptimised, and without the parts that branch stacks do not need.
SANITIZE_FLAGS := DEBUG=1 WERROR=0 NO_JEVENTS=1 NO_AUXTRACE=1 NO_LIBTRACEEVENT=1 NO_SLANG=1 \
	NO_LIBUNWIND=1 NO_DWARF=1 NO_LIBNUMA=1 NO_LIBCRYPTO=1 NO_CAPSTONE=1 \
	EXTRA_CFLAGS='-fsanitize=address,undefined' \
	LDFLAGS='-static-libasan -static-libubsan'

perf-sanitize: tree packages-perf
	scripts/build/perf.sh perf-sanitize linux $(SANITIZE_FLAGS)

SUITES += sanitize
test-sanitize: perf-sanitize
	scripts/test/sanitize.sh

fuzz: all packages-fuzz ## Fuzz the classifiers and the profile, for FUZZ_SECONDS (60)
	scripts/test/fuzz.sh -max_total_time=$(or $(FUZZ_SECONDS),60)

SUITES += fuzz
test-fuzz: all packages-fuzz
	scripts/test/fuzz.sh -seed=1 -runs=20000 -verbosity=0 -print_funcs=0
	echo "ok the fuzzer finds nothing in 20,000 inputs"

BENCHES += reading
bench-reading: all stock first-release packages-bench-reading
	scripts/build/unpack-python.sh
	scripts/bench/reading.sh
	scripts/bench/reading-large.sh
