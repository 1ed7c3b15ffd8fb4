#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# install.sh PREFIX DESTDIR RELEASE [VARIABLE=VALUE...]: build and install brperf.
# install.sh PREFIX DESTDIR --remove: remove it.
#
# perf keeps its own names, in a prefix of its own: PREFIX/lib/brstack. What is
# outside that is called brperf, so nothing clashes with another perf.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

prefix=${1/#\~\//$HOME/}
destdir=${2/#\~\//$HOME/}
release=$3
[[ $prefix =~ ^/[[:alnum:]_./+@-]*$ ]] ||
	die "PREFIX=$prefix cannot be compiled into perf." \
		"Give an absolute path of letters, digits and the characters _ . / + @ -"
prefix=${prefix%/}
root=$destdir$prefix
private=$root/lib/brstack
completion=$root/share/bash-completion/completions/brperf
source=$TREE/tools/perf
work=$BUILD/obj/install

remove() {
	rm -rf "$private"
	rm -f "$root/bin/brperf" "$root"/share/man/man1/brperf{,-*}.1 "$completion"
}

require_writable() {
	local dir=$root/lib

	while [ ! -e "$dir" ]; do
		dir=$(dirname "$dir")
	done
	[[ -d $dir && -w $dir ]] ||
		die "$dir is not a folder that you can write to." \
			"Run this as root, or give another place, such as PREFIX=~/.local"
}

# After "sudo make install", the checkout's owner must still be able to build.
give_back_build() {
	[ "$(id -u)" -ne 0 ] || [ -O "$TOP" ] || chown -hR --from=0 --reference="$TOP" "$BUILD"
}

build() {
	local version

	trap give_back_build EXIT
	mkdir -p "$work/man"
	version=$(make -s -C "$TREE" kernelversion)+brstack$release
	echo "#define PERF_VERSION \"$version\"" >"$work/version-$version.h"
	# Only the few files that hold a path or the version are compiled again.
	scripts/build/perf.sh perf linux prefix="$prefix/lib/brstack" ETC_PERFCONFIG=/etc/perfconfig \
		"CFLAGS_header.o=-include $work/version-$version.h" "$@"
	scripts/build/check-features.sh perf dwarf libelf libunwind libtraceevent libslang
	step man "Building the man pages" make -C "$source/Documentation" -j"$JOBS" \
		USE_ASCIIDOCTOR=1 OUTPUT="$work/man/" PERF_VERSION="$version" \
		KBUILD_BUILD_TIMESTAMP="$(date -uI)" man
}

copy() {
	local page

	install -D "$BUILD/perf" "$private/bin/perf"
	strip --strip-debug "$private/bin/perf"
	install -D "$source/perf-archive.sh" "$private/libexec/perf-core/perf-archive"
	install -D "$source/perf-iostat.sh" "$private/libexec/perf-core/perf-iostat"
	# Those scripts run "perf", and this folder is first on their PATH.
	ln -s ../../bin/perf "$private/libexec/perf-core/perf"
	install -D -m 644 -t "$private/share/perf-core/strace/groups" "$source"/trace/strace/groups/*
	install -D -m 644 -t "$private/share/doc/perf-tip" "$source/Documentation/tips.txt"
	install -D -m 644 -t "$private/share/doc/brstack" Documentation/{admin-guide/branch-stacks,brstack}/*
	install -D -m 644 -t "$private/share/man/man1" "$work"/man/*.1

	mkdir -p "$root/bin" "$root/share/man/man1" "${completion%/*}"
	ln -s ../lib/brstack/bin/perf "$root/bin/brperf"
	for page in "$work"/man/*.1; do
		page=${page##*/}
		ln -s "../../../lib/brstack/share/man/man1/$page" "$root/share/man/man1/br$page"
	done
	# The functions are renamed too: a shell may have loaded both completions.
	sed -e 's/_perf/_brperf/g' -e 's/ perf\b/ brperf/g' "$source/perf-completion.sh" >"$completion"
}

if [ "$release" = --remove ]; then
	[ -d "$private" ] || die "brperf is not installed in $root." \
		"Give the PREFIX and DESTDIR that make install had."
	require_writable
	remove
	echo "Removed brperf from $root"
else
	require_writable
	build "${@:4}"
	umask 022
	remove
	copy
	echo "Installed $root/bin/brperf"
	echo "For tools that run perf by name: PATH=$prefix/lib/brstack/bin:\$PATH"
fi
