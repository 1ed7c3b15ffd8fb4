# SPDX-License-Identifier: GPL-2.0
#
# The project's commands. Each subject has a file in scripts/make, and a
# "## text" after a target is its line in "make help".

ifneq ($(words $(CURDIR)),1)
$(error The kernel cannot be built under a path with a space: move "$(CURDIR)")
endif

# The builds that the recipes start use every CPU themselves.
.NOTPARALLEL:
.SUFFIXES:
MAKEFLAGS += --no-builtin-rules --silent
.DEFAULT_GOAL := all

export KSRC JOBS

# The base. Scripts, and the makes that they start, see it under a name of ours.
KERNELS := 6.12 $(patsubst patches/%/omit,%,$(wildcard patches/*/omit))
KERNEL := $(or $(BRSTACK_KERNEL),6.12)
ifneq ($(words $(KERNEL) $(filter $(KERNELS),$(KERNEL))),2)
$(error The series is not ported to KERNEL=$(KERNEL). Choose one of: $(KERNELS))
endif
export BRSTACK_KERNEL := $(KERNEL)
unexport KERNEL

# "make test" runs test-NAME for each of SUITES, which prints TAP result lines.
# "make test-long" does the same for LONG_SUITES, the proofs that take too long for CI.
# "make lint" runs lint-NAME for LINTS, and "make bench" bench-NAME for BENCHES.
SUITES :=
LONG_SUITES :=
LINTS :=
BENCHES :=

include $(sort $(wildcard scripts/make/*.mk))

.PHONY: check test test-long lint bench help FORCE

check: ## Run the quick tests, for everyday work
	scripts/test/run.sh demo quick promises fuzz

test: ## Run every suite, or those in SUITES="..."
	scripts/test/run.sh $(SUITES)

test-long: ## Run the long proofs, or those in LONG_SUITES="..."
	scripts/test/run.sh $(LONG_SUITES)

lint: $(LINTS:%=lint-%) ## Run the linters and type checkers

bench: $(BENCHES:%=bench-%) ## Measure against unpatched code: all, or BENCHES="..."

help: ## Show this list
	sed -n 's/^\([a-z-]*\):.*## /\1\t/p' $(MAKEFILE_LIST) | sort | expand -t 14
	echo
	echo 'KERNEL=7.3    Build on that Linux instead of 6.12, in build/7.3'
	echo 'KSRC=PATH     Build on this tree or tarball of it (remembered)'
	echo 'TOPIC=NAME    One series, named by its folder in patches/'
	echo 'JOBS=N        Compile N files at a time (default: one for each CPU)'
	echo 'SUITES        $(SUITES)' | fmt -t
	echo 'LONG_SUITES   $(LONG_SUITES)' | fmt -t
	echo 'BENCHES       $(BENCHES)' | fmt -t

# Installs the packages in scripts/packages/NAME.
packages-%: FORCE
	scripts/build/packages.sh $*
