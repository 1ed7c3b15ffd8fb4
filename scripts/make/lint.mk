# SPDX-License-Identifier: GPL-2.0
#
# Checks that apply to the whole repository.

.PHONY: lint-style docs lint-docs

LINTS += style
lint-style: tree packages-lint
	scripts/test/lint.sh

docs: packages-docs ## Build the manual as HTML in build/docs
	sphinx-build -q -W -C -D project=brstack Documentation build/docs

LINTS += docs
# The pages that go into Linux must build without the repository's.
lint-docs: docs
	sphinx-build -q -W -C Documentation/admin-guide/branch-stacks build/docs-linux
