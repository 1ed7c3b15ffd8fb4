# SPDX-License-Identifier: GPL-2.0
#
# The POWER driver and the powerpc classifier.

.PHONY: test-power test-power-stock test-power-classifier lint-power bench-power

POWER_PACKAGES := packages-guest packages-guest-powerpc packages-guest-powerpc-be packages-power

SUITES += power-classifier
test-power-classifier: tree $(POWER_PACKAGES)
	scripts/test/power/classifier.sh

SUITES += power
test-power: all $(POWER_PACKAGES)
	scripts/test/power/test.sh

LONG_SUITES += power-stock
test-power-stock: tree $(POWER_PACKAGES)
	scripts/test/power/stock.sh

LINTS += power
lint-power: tree $(POWER_PACKAGES)
	scripts/test/power/lint.sh

BENCHES += power
bench-power: tree $(POWER_PACKAGES)
	scripts/bench/power.sh
