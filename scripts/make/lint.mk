# SPDX-License-Identifier: GPL-2.0
#
# Checks that apply to the whole repository.

.PHONY: lint-style

LINTS += style
lint-style: tree packages-lint
	scripts/lint.sh
