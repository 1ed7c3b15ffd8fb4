#!/bin/bash
# Branch stacks: each view counts time samples or stack samples, never both
# SPDX-License-Identifier: GPL-2.0
#
# The software source writes both kinds to one file. Each view of it is compared with
# a file of one kind: time samples as from plain cpu-clock, or stacks as from hardware.

# shellcheck source=lib/brstack_report.sh
. "$(dirname "$0")/lib/brstack_report.sh"

require "time samples and stack samples" objdump

# hide_src_code would also hide the lines that name the functions.
export PERF_CONFIG=$PWD/config
printf '[annotate]\n\thide_src_code = false\n[buildid]\n\tdir = %s/debug\n' "$PWD" >config

# alpha has time and branches, beta only time, and gamma_ only branches. The branches
# are their returns.
synthesize <<'EOF'
def instructions(name):
    code = subprocess.check_output(["objdump", "-d", f"--disassemble={name}", "prog"], text=True)
    return [int(at, 16) for at in re.findall(r"(?m)^ +(\w+):\t.*\t", code)]

alpha, beta, gamma = map(instructions, ("alpha", "beta", "gamma_"))

def write(name, timed, period, pipe=False, **options):
    rec = Recording(**options)
    bias = rec.mmap("prog").bias
    for n in range(40):
        if timed:
            rec.sample(ip=bias + (alpha[5], alpha[5], alpha[9], beta[7])[n % 4],
                       period=1000000 + n)
        for back in (2, 2, 4) if period else ():
            rec.sample([(bias + gamma[-1], bias + alpha[back]), (bias + alpha[-1], bias + gamma[3]),
                        (bias + gamma[-1], bias + alpha[back])], period=period)
    rec.write(name, pipe)

write("mixed.data", True, 1, software=True)
write("mixed.pipe", True, 1, software=True, pipe=True)
write("time.data", True, 0, branches=None)
write("stacks.data", False, 1)
write("no-stacks.data", True, 0, software=True)

# Older recordings shared a burst's period among its samples, and some of those are empty.
for name, software in ("older.data", True), ("older-hardware.data", False):
    rec = Recording(software=software)
    bias = rec.mmap("prog").bias
    for n in range(10):
        rec.sample([(bias + gamma[-1], bias + alpha[2])] * 2, period=5000)
        rec.sample(ip=bias + beta[7], period=9000)
    rec.write(name)
EOF

# view FILE COMMAND...: perf's output, without the names of the event and the file, or the tip
view() {
	perf "${@:2}" -i "$1" 2>/dev/null |
		sed -E -e "s/ of event '[^']*'//" -e 's/ for [^ ]* \(/ (/' \
			-e "s/$1//" -e '/^# \(/d' |
		tr -s ' -'
}

# same NAME ORACLE FILE COMMAND...
same() {
	check_equal "$1: ${*:4}" "$(view "$2" "${@:4}")" "$(view "$3" "${@:4}")"
}

# percents FILE ARGUMENT...: the figures of annotate's lines that have any
percents() {
	perf annotate -i "$1" --no-branches --no-source "${@:2}" |
		grep -E '^ +[0-9.]*[1-9][0-9.]* ' |
		grep -vE '^ +[0-9]+ +[0-9a-f]+ <' | awk '{ print $1 }'
}

same "time" time.data mixed.data report --stdio --no-branch-stack -n --show-total-period
same "time" time.data mixed.data report --stdio --no-branch-stack -s symoff
check_equal "time: a pipe" "$(perf report --stdio -q -n -i time.data)" \
	"$(perf report --stdio -q -n -i - <mixed.pipe)"

for style in --stdio --stdio2; do
	for option in "" -n --show-total-period --percent-type={local-hits,global-period}; do
		for name in alpha beta; do
			check_equal "time: annotate $style $option $name" \
				"$(percents time.data "$style" ${option:+"$option"} $name)" \
				"$(percents mixed.data "$style" ${option:+"$option"} $name)"
		done
	done
	check_equal "annotate $style lists the functions with time, then those with only branches" \
		"<alpha>: <beta>: <gamma_>:" \
		"$(perf annotate -i mixed.data $style | grep -o '<[a-z_]*>:' | xargs)"
	check_equal "branches: annotate $style" \
		"$(perf annotate -i stacks.data $style alpha | grep -o '# .*' |
		   sed 's/120 hardware samples/40 bursts/')" \
		"$(perf annotate -i mixed.data $style alpha | grep -o '# .*')"
done
check_equal "annotate counts the 20 and the 10 time samples of two instructions" "20 10" \
	"$(percents mixed.data --stdio -n alpha | xargs)"

# await REGEX: prints the terminal once it matches
await() {
	local screen deadline=$((SECONDS + 30))

	until screen=$(tmux -S tmux capture-pane -p) && grep -qE "$1" <<<"$screen"; do
		[ $SECONDS -lt $deadline ] || break
		sleep 0.1
	done
	echo "$screen"
}

if ! perf check feature -q libslang; then
	skip "the TUI" "perf was built without libslang"
elif (require "the TUI" tmux); then
	tmux -S tmux -f /dev/null new-session -d -x 170 -y 100 -c "$PWD" \
		env TERM=xterm "$(command -v perf)" report -b -i mixed.data
	await alpha >/dev/null
	tmux -S tmux send-keys a
	check_equal "time: annotating a row of report -b in the TUI" "66.67 33.33" \
		"$(await '^ *33\.33 ' | grep -oE '^ *[0-9]+\.[0-9]+ ' | xargs)"
	tmux -S tmux kill-server
fi

same branches stacks.data mixed.data report --stdio
same branches stacks.data mixed.data report --stdio -b -n -s addr_from,addr_to
same branches stacks.data mixed.data report --stdio --branch-history -n
same branches stacks.data mixed.data report --stdio --total-cycles
# Only the first 13 fields: the error columns after them differ between bursts and hardware.
edges() {
	perf branch edges --csv -q -i "$1" | cut -d , -f 1-13
}

check_equal "branches: branch edges" "$(edges stacks.data)" "$(edges mixed.data)"
check_match "perf branch counts 120 samples" '"samples": 120, "entries": 360' \
	"$(perf branch --json -i mixed.data)"

check_equal "perf script prints both kinds" "40 0 120 3" \
	"$(perf script -F ip,brstack -i mixed.data | awk '{ print NF - 1 }' |
	   sort | uniq -c | xargs)"
check_match "a recording without stacks names the view of time" \
	"no branches. --no-branch-stack" "$(perf report --stdio -i no-stacks.data 2>&1)"

same older older-hardware.data older.data report --stdio --no-branch-stack -n
same older older-hardware.data older.data report --stdio --branch-history -n
check_equal "older: branch edges" "$(edges older-hardware.data)" "$(edges older.data)"
check_equal "older: annotate --stdio2" "$(percents older-hardware.data --stdio2)" \
	"$(percents older.data --stdio2)"
finish
