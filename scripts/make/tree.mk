# SPDX-License-Identifier: GPL-2.0
#
# The kernel tree and the patch series.

.PHONY: tree stock-tree patches series check-series test-tree

tree: packages-base ## Leave the patched kernel tree in build/linux
	scripts/build/unpack.sh linux
	scripts/build/assemble.sh

stock-tree: packages-base
	scripts/build/unpack.sh linux-stock

patches: ## Write the commits and edits in build/linux back to the repository
	scripts/build/write-back.sh

series: tree ## Write a cover letter and patches for "git am" to build/series: all, or one TOPIC
	scripts/build/series.sh "$$TOPIC"

check-series: series packages-perf packages-guest packages-guest-powerpc packages-guest-powerpc-be
check-series: packages-guest-arm64
check-series: packages-guest-x86_64 packages-lint ## Build each patch of all, or of one TOPIC
	scripts/test/check-series.sh

SUITES += tree
test-tree: tree
	scripts/test/tree.sh
