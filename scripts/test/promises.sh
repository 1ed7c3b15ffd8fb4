#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# What was written against a release or stock perf keeps working, and what a release
# stored still opens. Each release has a folder in promises/, which store.sh fills from
# that release's own build. Edit what it printed only where that was a wrong result.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh
# shellcheck source=scripts/test/promises/lib.sh
. scripts/test/promises/lib.sh

stock=$BUILD/perf-stock
use_perf "$BUILD/perf"
cd "$SCRATCH"
build_app

# A shell for make that runs nothing: it prints the command, with its variables expanded.
cat >print-shell <<'END'
#!/usr/bin/perl
print $ARGV[-1] =~ s/\$(\w+)/$ENV{$1}/gr, "\n";
END
chmod +x print-shell

# check_x86 CAUSE NAME COMMAND...
check_x86() {
	if [ "$(uname -m)" = x86_64 ]; then
		check "${@:2}"
	else
		echo "ok $2 # SKIP $1"
	fi
}

# none_gone FILE COMMAND...: it prints every line of FILE
none_gone() {
	[ -s "$1" ]
	"${@:2}" >now
	diff /dev/null <(grep -vxFf now "$1")
}

dry_make() {
	make -C "$TOP" --no-print-directory -n "$@"
}

targets_remain() {
	local target commands script

	while read -r target; do
		commands=$(dry_make "$target")
		[ -n "$commands" ]
		grep -oE '^scripts/[^ ]+' <<<"$commands" >>recipes || true
	done <"$set/targets"
	while read -r script; do
		[ -x "$TOP/$script" ]
	done < <(sort -u recipes)
	[ "$(dry_make)" = "$(dry_make all)" ]
}

# What "make test", "make lint" and "make bench" run. A suite may move to "make test-long".
listed_targets() {
	dry_make -p help | awk '
		$1 ~ /^(LONG_)?SUITES$/	{ for (i = 3; i <= NF; i++) print "test-" $i }
		$1 == "LINTS"		{ for (i = 3; i <= NF; i++) print "lint-" $i }
		$1 == "BENCHES"		{ for (i = 3; i <= NF; i++) print "bench-" $i }'
}

lists_remain() {
	grep -E '^(test|lint|bench)-' "$set/targets" >listed
	none_gone listed listed_targets
}

variables_remain() {
	local target names name settings

	while read -r target names; do
		settings=()
		for name in $names; do
			settings+=("$name=<$name>")
		done
		make -C "$TOP" SHELL="$SCRATCH/print-shell" "$target" "${settings[@]}" >run
		for name in $names; do
			grep -qF "<$name>" run
		done
	done < <(list "$set/variables")

	[ "$(dry_make bench BENCHES=x86)" = "$(dry_make bench-x86)" ]
	[ "$(dry_make lint LINTS=docs)" = "$(dry_make lint-docs)" ]
	dry_make -p help KERNEL=7.3 >run
	grep -qx 'BRSTACK_KERNEL := 7.3' run
	# The scripts take these two from the environment.
	grep -qE '\$\{?KSRC\b' "$TOP"/scripts/build/*.sh
	[ "$(cd "$TOP" && JOBS=77 bash -c '. scripts/lib.sh && echo "$JOBS"')" = 77 ]
}

# Its help is only a string. Some fields need a library, and are refused in other words.
script_fields_parse() {
	local field

	fails_with "Invalid field" perf script -i none -F no_such_field
	while read -r field; do
		said script -i none -F "$field"
	done <"$set/script-fields" >now
	diff /dev/null <(grep "Invalid field" now)
}

# view_is_kept NAME COMMAND
view_is_kept() {
	view "$@" >now
	cmp -s "$set/printed/$1" now || "$PROMISES/keeps.py" "$set/printed/$1" now ||
		diff "$set/printed/$1" now
}

# stock_agrees FILE: on every sample and entry, and on the source
stock_agrees() {
	local fields=comm,pid,tid,time,period,event,ip,brstack

	perf script -i "$1" --ns -F $fields >ours
	"$stock" script -i "$1" --ns -F $fields >theirs
	grep -q ' 0x401.*/0x401' theirs
	cmp ours theirs
	"$stock" script -i "$1" --header -F ip >theirs
	grep -q branch_source=software theirs
}

stock_agrees_on_set() {
	local file

	for file in "$set"/*.data; do
		stock_agrees "${file##*/}"
	done
}

# The entries of any.data are the branches that app.s lists, all of them and no others.
edges_are_labelled() {
	x86_64-linux-gnu-objcopy --dump-section .edges=edges app app.copy
	perl -0777 -ne 'printf "%#x %#x %s\n", unpack "Q<Q<A16" for unpack "(a32)*"' edges |
		sort >labelled
	perf script -i any.data -j any -F brstack | grep -o '0x[^ ]*' |
		awk -F/ '{ print $1, $2, $7 }' | sort -u | diff labelled -
}

commands_work() {
	local command

	while read -r command; do
		if [[ $command = *PID* ]]; then
			bash -c 'while ((SECONDS < 10)); do :; done' &
			PID=$! eval "$command" </dev/null
			kill $!
		else
			eval "$command" </dev/null >out
		fi
		case $command in
		*--dry-run*)	;;
		'perf record'*)	[ "$(perf script -i perf.data -F brstack | grep -c /0x)" -gt 0 ] ;;
		*)		[ -s out ] ;;
		esac
	done < <(list "$set/commands")
}

stock_reads_today() {
	local record=(perf record --branch-source=sw --no-bpf-event)

	"${record[@]}" -j any,u -o today.data ./app
	stock_agrees today.data
	"$stock" report -i today.data -b --stdio -s symbol_from,symbol_to >theirs
	grep -qE '\] main +\[\.\] parse' theirs
	"${record[@]}" -j cond,any_call,save_type,priv -g -z -o today.data ./app
	stock_agrees today.data
	"${record[@]}" -b -o - ./app >today.data
	stock_agrees today.data
}

stock_options_remain() {
	(use_perf "$stock" && options record report script annotate && sort_keys) >theirs
	[ "$(grep -cE '^(record|report|script|annotate) -v,--verbose$' theirs)" -eq 4 ]
	none_gone theirs eval 'options record report script annotate && sort_keys'
}

runs="app.s runs only on x86-64"
for set in "$PROMISES"/*/; do
	set=${set%/}
	release=${set##*/}
	unpack "$set"

	check "$release: its make targets remain" targets_remain
	check "$release: its suites, lints and benches are still run" lists_remain
	check "$release: its make variables are still heeded" variables_remain
	check "$release: its options remain" \
		none_gone "$set/options" options record report script annotate branch
	check "$release: its sort keys remain" none_gone "$set/sort-keys" sort_keys
	check "$release: its script fields remain" script_fields_parse

	check "$release: app.s gives the recorded program" sha256sum -c "$set/app.sha256"
	check "$release: its recordings read as in stock perf" stock_agrees_on_set
	check "$release: its recording has the program's labelled branches" edges_are_labelled
	while read -r name command; do
		test=("$release: $name is as it printed it" view_is_kept "$name" "$command")
		case $name in
		x86-*)	check_x86 "the host's tools do not read x86 code" "${test[@]}" ;;
		*)	check "${test[@]}" ;;
		esac
	done < <(list "$set/views")

	check_x86 "$runs" "$release: the commands of its manual work" commands_work
done

check "stock perf's options and sort keys remain" stock_options_remain
check_x86 "$runs" "stock perf reads the same branches in today's recordings" stock_reads_today
