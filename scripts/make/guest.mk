# SPDX-License-Identifier: GPL-2.0
#
# The patched kernel, booted under QEMU.

.PHONY: guest guest-kunit guest-packages guest-parts demo-power test-guest test-guest-perf \
	test-guest-software test-package

GUEST_VARIABLES := CPU DIR CMD SMP STOCK DEBUG ENDIAN PAGES APPEND PERF TIMEOUT QEMU_FLAGS CONSOLE

# Values go from the command line to the script as typed. Exporting them under
# their own names would have make expand the $(...) in a shell command.
ifneq ($(filter guest guest-kunit,$(MAKECMDGOALS)),)
guest_given := $(foreach v,$(GUEST_VARIABLES),$(if $(filter command,$(origin $v)),$v))
guest_settings := $(foreach v,$(guest_given),$v="$$GUEST_$v")
$(foreach v,$(guest_given) FILTER,$(eval export GUEST_$v := $$(value $v)))
unexport $(guest_given)
MAKEOVERRIDES :=
endif

guest: ## Run CMD='...' in a copy of DIR on the patched kernel; CPU=power8|9|10|x86_64|arm64
	scripts/guest/run.sh $(guest_settings)

guest-kunit: ## Run the KUnit suites that match FILTER on CPU
	scripts/guest/kunit.sh "$$GUEST_FILTER" $(guest_settings)

demo-power: tree packages-guest packages-guest-powerpc ## Record with nine filters on an emulated POWER8
	scripts/demo/power.sh

# What the guests of "make test" take longest to build.
GUEST_PACKAGES := $(addprefix packages-guest-,qemu powerpc powerpc-be x86_64) packages-guest
guest-packages: tree $(GUEST_PACKAGES)
guest-parts:
	mkdir -p build/guest
	flock build/guest/lock scripts/guest/emulator.sh
	for kernel in powerpc x86_64-debug powerpc-be-debug; do \
		flock build/guest/lock scripts/guest/kernel.sh $$kernel || exit; \
	done

SUITES += guest
test-guest:
	scripts/test/guest/harness.sh

SUITES += guest-perf
test-guest-perf: all packages-test-annotate packages-test-views
	scripts/test/guest/perf.sh

LONG_SUITES += guest-software
test-guest-software: packages-guest
	scripts/test/guest/software-source.sh

LONG_SUITES += package
test-package: tree packages-guest packages-guest-powerpc packages-guest-x86_64 packages-kernel-deb
	scripts/test/guest/package.sh
