# SPDX-License-Identifier: GPL-2.0
#
# The kernel tree and the patch series.

.PHONY: tree stock-tree port-tree patches series check-series check-series-needs \
	test-tree test-series test-topics test-fixes test-port

tree: packages-base ## Leave the patched kernel tree in build/linux
	scripts/build/unpack.sh linux
	scripts/build/assemble.sh

stock-tree: packages-base
	scripts/build/unpack.sh linux-stock

# Another base than this make's has a source of its own, so KSRC is not passed on.
on_base = $(if $(filter $1,$(KERNEL)),,env -u KSRC -u MAKEFLAGS) make --no-print-directory KERNEL=$1

port-tree:
	$(call on_base,7.3) tree

patches: ## Write the commits and edits in build/linux back to the repository
	scripts/build/write-back.sh

series: tree ## Write a cover letter and patches for "git am" to build/series: all, or one TOPIC
	scripts/build/series.sh "$$TOPIC"

check-series-needs: packages-perf packages-lint packages-guest \
		    $(addprefix packages-guest-,powerpc powerpc-be arm64 x86_64)

check-series: series check-series-needs ## Build each patch of all, or of one TOPIC
	scripts/test/check-series.sh

SUITES += tree
test-tree: tree
	scripts/test/tree.sh

SUITES += series
test-series: tree port-tree
	scripts/test/series.sh
	$(if $(filter 7.3,$(KERNEL)),,BRSTACK_KERNEL=7.3 scripts/test/series.sh)

LONG_SUITES += topics
test-topics: tree port-tree packages-lint
	scripts/test/series.sh all
	$(if $(filter 7.3,$(KERNEL)),,BRSTACK_KERNEL=7.3 scripts/test/series.sh all)
	BRSTACK_KERNEL=7.3 scripts/test/lint.sh --mails
	echo "ok 7.3: checkpatch finds nothing in the mails"

LONG_SUITES += fixes
test-fixes: port-tree check-series-needs packages-test-annotate
	BRSTACK_KERNEL=7.3 scripts/test/fixes.sh

LONG_SUITES += port
test-port:
	$(call on_base,7.3) test-demo test-perf | sed -uE 's/^(not )?ok /&7.3: /'; \
		exit $${PIPESTATUS[0]}
test-port: SHELL := /bin/bash
