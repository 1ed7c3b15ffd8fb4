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
obj=$BUILD/obj/perf-install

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

# check_features VARIABLE=VALUE...: perf has each of these, unless its flags turn it off
check_features() {
	local feature off features=(dwarf libelf libunwind libtraceevent libslang)

	while read -r feature off; do
		[[ " $* " =~ \ ($off)\  ]] || features+=("$feature")
	done <<-EOF
		bpf NO_LIBBPF=1
		bpf_skeletons NO_LIBBPF=1|BUILD_BPF_SKEL=0
		debuginfod NO_LIBDEBUGINFOD=1
		libnuma NO_LIBNUMA=1
		libperl NO_LIBPERL=1
		libpython NO_LIBPYTHON=1
	EOF
	scripts/build/check-features.sh perf-install "${features[@]}"
}

build() {
	local version

	trap give_back_build EXIT
	mkdir -p "$work/man"
	version=$(make -s -C "$TREE" kernelversion)+brstack$release
	echo "#define PERF_VERSION \"$version\"" >"$work/version-$version.h"
	# Only the few files that hold a path or the version are compiled again.
	scripts/build/perf.sh perf-install linux prefix="$prefix/lib/brstack" \
		ETC_PERFCONFIG=/etc/perfconfig \
		"CFLAGS_header.o=-include $work/version-$version.h" "$@"
	check_features "$@"
	step man "Building the man pages" make -C "$source/Documentation" -j"$JOBS" \
		USE_ASCIIDOCTOR=1 OUTPUT="$work/man/" PERF_VERSION="$version" \
		KBUILD_BUILD_TIMESTAMP="$(date -uI)" man
}

copy() {
	local page core=$private/libexec/perf-core

	mkdir -p "$private"
	cp -r "$obj/stage$prefix/lib/brstack"/{bin,include,libexec,share} "$private"
	# "trace" is too common a name for the PATH, and arm64's CoreSight test programs are static.
	rm -rf "$private/bin/trace" "$core"/tests/shell/coresight/*/
	strip --strip-debug "$private/bin/perf"
	# perf's scripts run "perf", and this folder is first on their PATH.
	ln -s ../../bin/perf "$core/perf"
	# install-bin leaves out the Python module.
	find "$obj" -path "$obj/python/perf*" -exec install -D -m 644 -t "$core/scripts/python" {} +
	install -D -m 644 -t "$private/share/doc/brstack" \
		Documentation/{admin-guide/branch-stacks,brstack}/*
	install -D -m 644 -t "$private/share/man/man1" "$work"/man/*.1

	mkdir -p "$root/bin" "$root/share/man/man1" "${completion%/*}"
	ln -s ../lib/brstack/bin/perf "$root/bin/brperf"
	for page in "$work"/man/*.1; do
		page=${page##*/}
		ln -s "../../../lib/brstack/share/man/man1/$page" "$root/share/man/man1/br$page"
	done
	# The functions are renamed too: a shell may have loaded both completions.
	sed -e 's/_perf/_brperf/g' -e 's/ perf\b/ brperf/g' "$source/perf-completion.sh" \
		>"$completion"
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
