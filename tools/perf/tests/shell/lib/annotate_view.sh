# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the tests of annotate's branch view, in place of annotate_model.sh.

# shellcheck source=annotate_model.sh
. "$(dirname "${BASH_SOURCE[0]}")/annotate_model.sh"

# expected_view PERF_DATA PROGRAM FUNCTION [filtered]: see annotate_view.py
expected_view() {
	python3 "$brstack_lib/annotate_view.py" "$@"
}

# comments <LISTING: each address with its comment, from any interface
comments() {
	sed -nE \
	    's/^.*[ x│]([0-9a-f]+): .*[\t ]# (([-+][0-9]|ran|entered|taken).*[0-9)e]).*/\1 \2/p'
}

# check_view NAME PERF_DATA PROGRAM FUNCTION [filtered]: --stdio and --stdio2 show expected_view
check_view() {
	local expected interface

	expected=$(expected_view "${@:2}")
	for interface in --stdio --stdio2; do
		check_equal "annotate $interface $1" "$expected" \
			"$(perf annotate -i "$2" $interface --dsos "$3" "$4" | comments)"
	done
}
