# SPDX-License-Identifier: GPL-2.0
#
# The x86 drivers.

.PHONY: test-x86 lint-x86 bench-x86

SUITES += x86
test-x86: all packages-test-x86
	scripts/test/x86/test.sh

LINTS += x86
lint-x86: tree packages-guest packages-guest-x86_64 packages-lint
	scripts/test/x86/lint.sh

BENCHES += x86
bench-x86: tree packages-perf
	scripts/bench/x86.sh
