# SPDX-License-Identifier: GPL-2.0
#
# What worked with a release, or with stock perf, still works.

.PHONY: test-promises

SUITES += promises
test-promises: all stock packages-test-annotate
	scripts/test/promises.sh
