#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Tests of "make install", "make uninstall" and "make deb", as TAP.
# Nothing is installed outside a scratch folder.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"
# shellcheck source=scripts/test/tap.sh
. scripts/test/tap.sh

chmod 755 "$SCRATCH"
PREFIX=$SCRATCH/prefix
STAGE="$SCRATCH/a stage"
UNPACKED=$SCRATCH/deb

# as_user COMMAND...: without privileges, in a home of its own, with only $PREFIX/bin added
as_user() {
	local drop=()

	[ "$(id -u)" -ne 0 ] || drop=(setpriv --reuid=65534 --regid=65534 --clear-groups)
	mkdir -p "$SCRATCH/home"
	chmod 777 "$SCRATCH/home"
	"${drop[@]}" env -i -C "$SCRATCH/home" HOME="$SCRATCH/home" \
		PATH="$PREFIX/bin:/usr/bin:/bin" "$@"
}

# says PATTERN COMMAND...
says() {
	"${@:2}" >"$SCRATCH/out"
	grep -qE -- "$1" "$SCRATCH/out"
}

files_in() {
	find "$1" ! -type d -printf '%P\n' | sort
}

# Another perf is there first, and must be left as it is.
installs() {
	mkdir -p "$PREFIX"/{bin,share/man/man1}
	printf '#!/bin/sh\nexit 1\n' | tee "$PREFIX/share/man/man1/perf.1" >"$PREFIX/bin/perf"
	chmod +x "$PREFIX/bin/perf"
	cp -a "$PREFIX" "$SCRATCH/before"
	(umask 077 && make install PREFIX="$PREFIX")
	cmp {"$PREFIX","$SCRATCH/before"}/bin/perf
}

names_versions() {
	local base

	base=$(sed -n 's/^\(VERSION\|PATCHLEVEL\|SUBLEVEL\) = //p' "$TREE/Makefile" | paste -sd.)
	says "^perf version $base.*\+brstack[0-9]" as_user "$@" version
}

main_job() {
	as_user "$1" record -j any,u -o job.data -- "$1" test -w brstack 20000000
	says 'brstack_foo .* brstack_bar' as_user "$1" report -i job.data --stdio -b
	says 'call .*brstack_bar' as_user "$1" annotate -i job.data --stdio -s brstack_foo
}

has_every_man_page() {
	local page

	for page in "$TREE"/tools/perf/Documentation/perf{,-*}.txt; do
		[ -s "$PREFIX/share/man/man1/br$(basename "$page" .txt).1" ]
	done
	says branch-filter as_user man brperf-record
	says branch-filter as_user brperf help record
}

# shellcheck disable=SC2016
completes() {
	says '^record *$' as_user bash -c '. "$1"
		COMP_WORDS=(brperf reco) COMP_CWORD=1
		$(complete -p brperf | sed "s/.*-F //; s/ .*//")
		! complete -p perf && printf "%s\n" "${COMPREPLY[@]}"' \
		- "$PREFIX/share/bash-completion/completions/brperf"
}

# stands_alone ROOT: no link leaves it, and all outside our own folder is called brperf
stands_alone() {
	[ -z "$(find "$1" -xtype l -o -lname '/*')" ]
	files_in "$1" >"$SCRATCH/files"
	grep -q bin/brperf "$SCRATCH/files"
	grep -v 'lib/brstack/\|/brperf' "$SCRATCH/files" && return 1
	return 0
}

stages() {
	make install PREFIX=/usr DESTDIR="$STAGE"
	stands_alone "$STAGE"
	says '^/usr/lib/brstack/libexec' "$STAGE/usr/bin/brperf" --exec-path
	make uninstall PREFIX=/usr DESTDIR="$STAGE"
	[ -z "$(files_in "$STAGE")" ]
}

uninstalls() {
	make uninstall PREFIX="$PREFIX"
	diff <(files_in "$SCRATCH/before") <(files_in "$PREFIX")
}

packages() {
	make deb
	dpkg -x "$BUILD"/brperf_*.deb "$UNPACKED"
	stands_alone "$UNPACKED"
}

depends_on_its_libraries() {
	local library libraries owner

	libraries=$(objdump -p "$UNPACKED/usr/bin/brperf" | sed -n 's/^ *NEEDED *//p')
	[[ $libraries = *libelf* ]]
	for library in $libraries; do
		owner=$(dpkg -S "*/$(gcc -print-multiarch)/$library" | cut -d: -f1 | head -n 1)
		dpkg-deb -f "$BUILD"/brperf_*.deb Depends | tr -d , | tr ' ' '\n' | grep -Fx "$owner"
	done
}

# check_main_job NAME PERF
check_main_job() {
	if [[ $(uname -m) != @(x86_64|aarch64) ]]; then
		echo "ok $1 # SKIP the software source needs x86-64 or arm64"
	elif [ "$(cat /proc/sys/kernel/perf_event_paranoid)" -gt 2 ]; then
		echo "ok $1 # SKIP kernel.perf_event_paranoid forbids perf to users"
	else
		check "$1" main_job "$2"
	fi
}

check "install refuses a relative PREFIX" fails_with "Give an absolute path" make install PREFIX=here
check "uninstall refuses a PREFIX without brperf" fails_with "is not installed" \
	make uninstall PREFIX="$SCRATCH"
check "install leaves another perf alone" installs
check "brperf names its version and its base" names_versions brperf
check "install gives a folder for the PATH" names_versions \
	env PATH="$PREFIX/lib/brstack/bin:$PREFIX/bin" perf
check_main_job "installed, a user records, reports and annotates" brperf
check "install has every man page" has_every_man_page
check "install has completion" completes
check "uninstall removes ours, and only ours" uninstalls
check "install and uninstall honour DESTDIR" stages
check "deb holds nothing that another perf could" packages
check "deb depends on the package of each library" depends_on_its_libraries
check_main_job "from the deb, a user records, reports and annotates" "$UNPACKED/usr/bin/brperf"
