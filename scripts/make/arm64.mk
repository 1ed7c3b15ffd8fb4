# SPDX-License-Identifier: GPL-2.0
#
# The arm64 classifier, and the software source on arm64.

.PHONY: demo-arm64 test-arm64-classifier test-arm64 test-arm64-programs test-arm64-machine \
	test-arm64-build lint-arm64 bench-arm64

ARM64_PACKAGES := packages-guest packages-guest-arm64 packages-arm64

demo-arm64: tree packages-guest packages-guest-arm64 ## Run "make demo" on an emulated arm64 server
	scripts/demo/arm64.sh

SUITES += arm64-classifier
test-arm64-classifier: tree port-tree $(ARM64_PACKAGES)
	scripts/test/arm64/classifier.sh

LONG_SUITES += arm64
test-arm64: tree $(ARM64_PACKAGES)
	scripts/test/arm64/test.sh

# The guest's kernel takes too long to build for "make test", but its perf does not.
SUITES += arm64-build
test-arm64-build: tree $(ARM64_PACKAGES)
	scripts/test/arm64/cross-build.sh

LONG_SUITES += arm64-programs
test-arm64-programs: all $(ARM64_PACKAGES)
	scripts/test/arm64/programs.sh

LONG_SUITES += arm64-machine
test-arm64-machine: all packages-arm64-machine
	scripts/test/arm64/machine.sh

LINTS += arm64
lint-arm64: tree $(ARM64_PACKAGES)
	scripts/test/arm64/lint.sh

BENCHES += arm64
bench-arm64: tree packages-guest packages-guest-arm64
	scripts/bench/arm64.sh $(BENCH_ARGS)
