# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the tests of annotate on branch stacks, in place of brstack.sh.

# shellcheck source=brstack.sh
. "$(dirname "${BASH_SOURCE[0]}")/brstack.sh"

export OBJDUMP=x86_64-linux-gnu-objdump
require "the model program" python3 readelf "$OBJDUMP"

# Show every instruction's address, and none of the user's settings.
export PERF_CONFIG=$PWD/config
# hide_src_code would also hide the line with a function's IPC.
cat >config <<EOF
[annotate]
	use_offset = false
	hide_src_code = false
[buildid]
	dir = $PWD/debug
EOF

# build_model NAME [LD_OPTION...]: build annotate_model.S for the architecture of $OBJDUMP.
# NAME.labels is a copy that keeps the L_ labels.
build_model() {
	local tools=${OBJDUMP%objdump} flags=()

	[[ $tools != powerpc* ]] || flags=(--defsym POWER=1)
	[[ $tools != aarch64* ]] || flags=(--defsym ARM64=1)
	"${tools}as" "${flags[@]}" -o model.o "$brstack_lib/annotate_model.S" &&
		"${tools}ld" -e driver "${@:2}" -o "$1.labels" model.o &&
		"${tools}objcopy" -w -N 'L_*' "$1.labels" "$1" && return
	fail "building $1"
	exit 1
}

# record_model <SCRIPT: as synthesize, with load() and history() too
record_model() {
	# shellcheck disable=SC2119 # The script takes no arguments.
	synthesize < <(echo 'from annotate_model import load, history'; cat)
}

# counted FIGURE PERF_DATA PROGRAM FUNCTION: see annotate_model.py
counted() {
	python3 "$brstack_lib/annotate_model.py" "$@"
}

# marks <STDIO_OUTPUT: each address with its +N%, -N% and (p:N%)
marks() {
	sed -nE 's/^[ 0-9.]+: +([0-9a-f]+):.*\t#(( [-+][0-9.]+%| \(p:[0-9.]+%\))+).*/\1\2/p'
}

# odds <MARKS: the same without the prediction ratios
odds() {
	sed 's/ (p:.*)//'
}

# hits <STDIO2_OUTPUT: each address with its first column
hits() {
	sed -nE 's/^ {0,6}([0-9]+) .*[ x]([0-9a-f]+): .*/\2 \1/p'
}

# ipc <STDIO2_OUTPUT: each address with its IPC
ipc() {
	sed -nE 's/^.{8} *([0-9]+\.[0-9]{2}) .* ([0-9a-f]+): .*/\2 \1/p'
}

# blocks <TOTAL_CYCLES_OUTPUT: the start, end and cycles of each block of work(), sorted
blocks() {
	sed -nE 's/^ *[0-9.]+% +([^ ]+) .*\[(work\+)?([^ ]+) -> work\+([0-9]+)\].*/\3 \4 \1/p' |
		sort
}
