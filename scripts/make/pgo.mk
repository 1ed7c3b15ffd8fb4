# SPDX-License-Identifier: GPL-2.0
#
# Optimising a real program from a recording.

.PHONY: demo-pgo

demo-pgo: all packages-demo-pgo ## Optimise CPython with BOLT from a recording, and measure it
	scripts/demo/pgo.sh
