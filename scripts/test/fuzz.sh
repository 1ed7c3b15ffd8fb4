#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# fuzz.sh [LIBFUZZER_OPTION...]: build the fuzzer of the classifiers and the
# profile, and run it. Its corpus and findings are kept in build/fuzz.

# shellcheck source=scripts/lib.sh
. "$(dirname "$0")/../lib.sh"

out=$BUILD/fuzz
obj=$BUILD/obj/perf

# The code under test is compiled again, with perf's own flags. It comes first
# in the link, and so replaces its copies in perf's libraries. It must not see
# that ASan is on, which would change the layout of perf's counted structures.
build() {
	local -a flags libraries

	mapfile -t flags < <(head -n 1 "$obj/util/branch-stack/profile/.profile.o.cmd" |
		grep -oE ' -[DI][^ "]+' | tr -d ' ')
	mapfile -t libraries < <(ldd "$BUILD/perf" | awk '$2 == "=>" { print $3 }')
	env -C "$TREE/tools" clang -O1 -g -w -fsanitize=fuzzer,address,undefined \
		-fno-sanitize=alignment -fno-sanitize-recover=all '-D__has_feature(x)=0' \
		"${flags[@]}" -I"$obj/util/intel-pt-decoder" \
		"$TOP/scripts/test/fuzz.c" perf/tests/branch-fixture.c \
		kernel/events/branch_filter.c \
		perf/util/branch-stack/{binary/{decoder,object},filter/judge}.c \
		perf/util/branch-stack/profile/{flow,graph,index,order,profile,query,store}.c \
		arch/x86/lib/{inat,insn,insn-branch}.c arch/{arm64,powerpc}/lib/insn-branch.c \
		-Wl,--allow-multiple-definition "$obj/perf-in.o" \
		-Wl,--start-group "$obj"/lib*.a "$obj"/lib*/lib*.a -Wl,--end-group \
		"${libraries[@]}" -o "$out/branch-fuzz"
}

mkdir -p "$out/corpus"
[[ $out/branch-fuzz -nt $obj/built && $out/branch-fuzz -nt scripts/test/fuzz.c ]] ||
	step fuzz "Building the fuzzer" build
cd "$out"
./branch-fuzz "$@" corpus
