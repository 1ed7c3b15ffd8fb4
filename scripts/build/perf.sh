#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# perf.sh NAME TREE [VARIABLE=VALUE...]: build the perf of build/TREE as build/NAME.
#
# perf-install is the whole perf, and is also installed under build/obj/perf-install/stage.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

name=$1
tools=$BUILD/$2/tools
out=$BUILD/obj/$name

flags=(NO_JVMTI=1 NO_LIBLLVM=1 NO_SHELLCHECK=1 NO_RUST=1)
# OpenSSL's licence does not go with perf's.
flags+=(NO_LIBCRYPTO=1)
if [ "$name" = perf-install ]; then
	# The system's Python, whichever is first on the PATH.
	flags+=(PYTHON=/usr/bin/python3 CORESIGHT=1)
	# Mainline leaves Perl out unless it is asked.
	[[ " ${*:3} " = *" NO_LIBPERL=1 "* ]] || flags+=(LIBPERL=1)
	goal=(DESTDIR="$out/stage" install-bin)
else
	# Parts that branch stacks never use, and that would lengthen the first build.
	flags+=(NO_LIBPERL=1 NO_LIBPYTHON=1 NO_LIBBPF=1 BUILD_BPF_SKEL=0 NO_LIBNUMA=1
		NO_LIBDEBUGINFOD=1 NO_LIBBABELTRACE=1 NO_BABELTRACE2=1
		NO_PERF_READ_VDSO32=1 NO_PERF_READ_VDSOX32=1)
	goal=("$out/perf")
fi
# Mainline leaves libunwind out unless it is asked.
[[ " ${*:3} " = *" NO_LIBUNWIND=1 "* ]] || flags+=(LIBUNWIND=1)
# Some 6.12.y releases use strlcpy() there undeclared, and do not build without this.
flags+=('CFLAGS_jitdump.o=-include linux/string.h' "${@:3}")

# perf's own makefile takes several seconds to find that it has nothing to do.
if [ -x "$BUILD/$name" ] && [ "${flags[*]}" = "$(cat "$out/built" 2>/dev/null)" ] &&
   [ -z "$(find "$tools" -path "$tools/testing" -prune -o \
		-type f -newer "$out/built" -print -quit)" ]; then
	exit 0
fi

mkdir -p "$out"
rm -rf "$out"/{built,stage}
echo "${flags[*]}" >"$out/building"
step "$name" "Building $OUT/$name" \
	make -C "$tools/perf" -f Makefile.perf -j"$JOBS" O="$out" "${flags[@]}" "${goal[@]}"
# "perf test" looks for the shell tests here.
ln -sfn "$tools/perf" "$out/source"
ln -sfn "obj/$name/perf" "$BUILD/$name"
mv "$out/building" "$out/built"
