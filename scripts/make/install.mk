# SPDX-License-Identifier: GPL-2.0
#
# Our perf, installed as brperf beside the system's own.

.PHONY: install uninstall deb test-install install-needs

RELEASE := 1.0
PREFIX ?= /usr/local

install uninstall: export INSTALL_PREFIX = $(PREFIX)
install uninstall: export INSTALL_DESTDIR = $(DESTDIR)

# gcc's version is known only once it is installed.
MULTILIB = $(wildcard scripts/packages/install-$(shell uname -m)-gcc$(shell gcc -dumpversion))

install-needs: tree packages-perf
	scripts/build/packages.sh install $(notdir $(MULTILIB))

install: install-needs ## Install brperf in PREFIX (/usr/local), under DESTDIR
	scripts/build/install.sh "$$INSTALL_PREFIX" "$$INSTALL_DESTDIR" $(RELEASE) $(PERF_FLAGS)

uninstall: ## Remove what "make install" put in PREFIX
	scripts/build/install.sh "$$INSTALL_PREFIX" "$$INSTALL_DESTDIR" --remove

deb: install-needs packages-deb ## Write a Debian package of brperf to build/
	scripts/build/deb.sh $(RELEASE) $(PERF_FLAGS)

SUITES += install
test-install: install-needs packages-deb packages-install-test
	scripts/test/install.sh
