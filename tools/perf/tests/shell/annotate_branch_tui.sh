#!/bin/bash
# Branch stacks: annotate's branch view in the TUI
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_view.sh
. "$(dirname "$0")/lib/annotate_view.sh"

require "the TUI" tmux
if ! perf check feature -q libslang; then
	skip "the TUI" "perf was built without libslang"
	exit 2
fi

terminal() {
	tmux -S "${brstack_scratch:?}/tmux" -f /dev/null "$@"
}
trap 'terminal kill-server 2>/dev/null; rm -rf "$brstack_scratch"' EXIT

# start SESSION PERF_ARGUMENT...
start() {
	session=$1
	terminal new-session -d -s "$session" -x 170 -y 50 -c "$PWD" \
		env TERM=xterm "$(command -v perf)" "${@:2}"
}

press() {
	terminal send-keys -t "$session" "$@"
}

# tmux's own Home is not xterm's, and an unknown key can swallow the next one.
press_home() {
	press -l $'\eOH'
}

# await COMMAND...: capture the terminal in $screen until COMMAND succeeds, for up to 30 s
await() {
	local deadline=$((SECONDS + 30))

	until screen=$(terminal capture-pane -p -t "$session") && "$@"; do
		[ $SECONDS -lt $deadline ] || return 1
		sleep 0.1
	done
}

# expect NAME COMMAND...
expect() {
	if await "${@:2}"; then
		pass "$1"
	else
		fail "$1" "never true: ${*:2}" "$screen"
		finish
	fi
}

# shellcheck disable=SC2317 # Called through await.
{
	has() { grep -qE -- "$1" <<<"$screen"; }
	shows() { [ -n "$1" ] && [ "$(comments <<<"$screen")" = "$1" ]; }
	shows_none() { has ': +xor ' && ! has '#'; }
	has_hits() { [ -n "$1" ] && [ "$(hits <<<"$screen")" = "$1" ]; }
	has_dumped() { [ -f work.annotation ] && [ "$(comments <work.annotation)" = "$1" ]; }
}

# Asking for source code that the model lacks can open a warning.
sed -i /hide_src_code/d config
printf '[annotate]\n\tjump_arrows = false\n' >>config
build_model pie -pie
record_model <<'EOF'
rec = Recording(arch="x86_64")
rec.trace(history(load(rec, "pie")))
rec.write("perf.data")

rec = Recording("cond,any_call,u", arch="x86_64")
rec.trace([e for e in history(load(rec, "pie")) if e.type != "RET"])
rec.write("filtered.data")
EOF
work=$(expected_view perf.data pie work)
hits=$(counted hits perf.data pie work)

start "annotate" annotate --tui -n -i perf.data work
await has "work +$PWD/pie" && press_home
expect "the TUI shows the branch view" shows "$work"
expect "the TUI gives each instruction its own hits" has_hits "$hits"
press P
expect "the TUI prints the branch view to a file" has_dumped "$work"
press v
expect "v hides the branch view" shows_none
press v
expect "v shows it again" shows "$work"
press h
expect "the help lists the key" has 'v +Toggle the branch view'

start filtered annotate --tui -i filtered.data driver
await has "driver +$PWD/pie" && press_home
expect "the TUI shows what a filtered recording knows" \
	shows "$(expected_view filtered.data pie driver filtered)"
expect "the TUI says how to record the rest" has 'perf record -j any'
press V
expect "V says what was left out" has 'recorded with a filter'

# The first row is the loop in work().
start "report" report --tui -n -i perf.data
await has 'work +\[\.\] work' && press a
await has "work +$PWD/pie" && press_home
expect "report's annotate shows the branch view" shows "$work"
expect "report's annotate gives each instruction its own hits" has_hits "$hits"

finish
