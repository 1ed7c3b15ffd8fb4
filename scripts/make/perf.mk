# SPDX-License-Identifier: GPL-2.0
#
# perf for this machine, patched and stock.

.PHONY: all stock first-release demo test-demo test-perf test-quick test-perf-long \
	test-upstream test-fresh

# More variables for perf's own makefile, the same for both builds.
PERF_FLAGS ?=

all: tree packages-perf ## Build build/perf (the default)
	scripts/build/perf.sh perf linux $(PERF_FLAGS)
	scripts/build/check-features.sh perf dwarf libelf libunwind libtraceevent libslang \
		$(if $(filter x86_64,$(shell uname -m)),libzydis) \
		$(if $(filter x86_64 aarch64,$(shell uname -m)),swbranch)

stock: stock-tree packages-perf ## Build the unpatched perf as build/perf-stock
	scripts/build/perf.sh perf-stock linux-stock $(PERF_FLAGS)
	scripts/build/check-features.sh perf-stock dwarf libelf libunwind libtraceevent libslang

first-release: ## Build the first release's perf as build/perf-release
	scripts/build/release.sh

demo: all packages-demo ## Record, report, annotate and summarise a real program
	scripts/demo/sqlite.sh

SUITES += demo
test-demo: all packages-demo
	scripts/demo/sqlite.sh >build/log/demo.log 2>&1 || { cat build/log/demo.log; false; }
	grep -q ' COND ' build/log/demo.log && grep -q '# taken [0-9]' build/log/demo.log
	echo "ok the demo has a report and an annotated function"
	tail build/log/demo.log | grep -q 'this recording is .*BOLT'
	echo "ok the demo ends with the summary"

TEST_PACKAGES := $(patsubst scripts/packages/%,packages-%,$(wildcard scripts/packages/test-*))

SUITES += perf
test-perf: all stock $(TEST_PACKAGES)
	scripts/build/unpack-go.sh
	scripts/test/perf.sh

# For "make check": the unit tests, the readers, and the quickest of the recording tests.
QUICK_TESTS := filter core\|classifier\|flow graph\|random programs\|pacing\|against the CPU
QUICK_TESTS := $(QUICK_TESTS)\|annotate\|report\|script,\|perf branch\|foreign
QUICK_TESTS := $(QUICK_TESTS)\|programs and options\|every filter\|is accepted\|not disturbed
test-quick: all stock $(TEST_PACKAGES)
	scripts/build/unpack-go.sh
	scripts/test/perf.sh '$(QUICK_TESTS)'

LONG_SUITES += fresh
test-fresh: packages-fresh
	scripts/test/fresh.sh

LONG_SUITES += perf-long
test-perf-long: all stock $(TEST_PACKAGES)
	BRANCH_LONG=1 scripts/test/perf.sh '(long)'

SUITES += upstream
test-upstream: all
	scripts/test/upstream.sh
