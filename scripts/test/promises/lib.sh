# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Shared by the suite and by store.sh, so that both ask perf in the same way.

PROMISES=$TOP/scripts/test/promises

# Without the user's configuration, build-id cache or debuginfod.
export HOME=$SCRATCH LC_ALL=C TZ=UTC PERF_CONFIG=/dev/null DEBUGINFOD_URLS=

# build_app: as ./app
build_app() {
	x86_64-linux-gnu-as -o app.o "$PROMISES/app.s"
	x86_64-linux-gnu-ld -e main --build-id=sha1 -o app app.o
}

# use_perf FILE: as "perf"
use_perf() {
	PATH=$(mktemp -dp "$SCRATCH"):$PATH
	ln -s "$1" "${PATH%%:*}/perf"
}

# unpack SET: its recordings and their program, in the current folder
unpack() {
	cp "$1"/*.data .
	cp any.data perf.data
	cp any.data perf.data.old
	install -D app root/mnt/app
	perf buildid-cache --add app
}

# view NAME COMMAND: what it prints, less any padding, or a digest for a NAME.sum.
# The tip that ends a report is random.
view() {
	eval "$2" </dev/null | sed -E '/^# \((Tip: |Cannot load tips)/d' | case $1 in
	*.sum)		sha256sum | cut -d' ' -f1 ;;
	*.csv | *.json)	cat ;;
	*)		sed -E 's/[ \t]+/ /g; s/^ //; s/ $//; /^[#. ]*$/d' ;;
	esac
}

# said ARGUMENT...: perf's help, which comes with a status that is not 0
said() {
	perf "$@" 2>&1 || true
}

# options COMMAND...: "COMMAND --long" for each, and "COMMAND -l,--long" if it has a letter
options() {
	local command

	for command; do
		{
			said "$command" --list-opts | tr ' ' '\n'
			said "$command" -h | sed -nE 's/^ {4}(-\w), (--[[:alnum:]_-]+).*/\1,\2/p'
		} | sed -n "s/^-/$command -/p" | sort -u
	done
}

sort_keys() {
	said report -h -s | sed -n '/key(s):/,$p' | sed 's/.*key(s)://' | grep -oE '\w+'
}
