#!/bin/bash
# Branch stacks: software source, feeding BOLT, clang and gcc
# SPDX-License-Identifier: GPL-2.0
#
# The recipes of Documentation/admin-guide/branch-stacks/optimising.rst.

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"
# shellcheck source=lib/llvm.sh
. "$brstack_lib/llvm.sh"

cp "$brstack_lib/optimisers_subject.c" app.c
MILLIONS=100

# have NAME PROGRAM...
have() {
	(require "$@")
}

# check_calls NAME <LINES of "FUNCTION CALLS"
check_calls() {
	check_range "$1: three calls of one function to each of the other, and none of a third" \
		285 315 "$(awk '{ calls[$1] += $2 } END {
			if (calls["seldom"] > 100 && !calls["never"])
				print int(100 * calls["often"] / calls["seldom"]) }')"
}

# check_sum NAME COUNTER FIRST SECOND MERGED: COUNTER lists the calls in a profile
check_sum() {
	check_equal "$1: merged profiles add up" \
		"$({ "$2" "$3"; "$2" "$4"; } | awk '$1 == "often" { n += $2 } END { print n }')" \
		"$("$2" "$5" | awk '$1 == "often" { n += $2 } END { print n }')"
}

bolt_calls() {
	awk '$2 == "main" && $6 == "0" { print $5, $8 }' "$1"
}

llvm_calls() {
	awk -F: '/^[a-z]/ { print $1, $3 }' "$1"
}

gcov_calls() {
	dump_gcov -gcov_version=1 "$1" | awk -F'[ :]' '/^[a-z]/ { print $1, $5 }'
}

# to_bolt NAME OUTPUT: run perf2bolt on a copy of perf.data, as "perf script" must own the file
to_bolt() {
	cp perf.data own.data
	check_match "$1: no trace mismatches the program" \
		'traces mismatching disassembled function contents: 0 ' \
		"$(perf2bolt -p own.data -o "$2" app 2>&1)"
	check_calls "$1" < <(bolt_calls "$2")
}

# LLVM versions must be sorted as numbers: as text, 14 would come first and 9 last.
test_choice_of_llvm() {
	mkdir -p lib/llvm-{9,14,19}/bin
	check_equal "the newest LLVM comes after the user's folders, and before /usr/bin" \
		/own:lib/llvm-19/bin:lib/llvm-14/bin:lib/llvm-9/bin:/usr/bin:/bin \
		"$(path_with_newest_llvm /own:/usr/bin:/bin lib)"
}

test_bolt() {
	local service

	cc -O2 -fno-reorder-blocks-and-partition -Wl,--emit-relocs app.c -o app
	record -e cycles:u -j any,u -- ./app $MILLIONS >expected
	to_bolt BOLT first.fdata

	"${AS_USER[@]}" ./app 1000000 &
	service=$!
	eventually test "/proc/$service/exe" -ef app
	record -e cycles:u -j any,u -p $service -- sleep 1
	kill $service
	wait $service 2>/dev/null
	to_bolt "BOLT, a service" second.fdata

	merge-fdata first.fdata second.fdata >app.fdata 2>/dev/null
	check_sum BOLT bolt_calls first.fdata second.fdata app.fdata

	llvm-bolt app -o app.bolt -data=app.fdata \
		-reorder-blocks=ext-tsp -reorder-functions=cdsort \
		-split-functions -split-all-cold -split-eh -dyno-stats >bolt.log 2>&1
	check_match "BOLT: fewer branches are taken" ': taken branches \(-' "$(cat bolt.log)"
	check_equal "BOLT: the program prints the same" "$(cat expected)" "$(./app.bolt $MILLIONS)"
}

test_clang() {
	local flags=(-O2 -gline-tables-only -fdebug-info-for-profiling) name

	clang "${flags[@]}" app.c -o app
	for name in first second; do
		record -b -- ./app $MILLIONS >expected
		cp perf.data own.data
		llvm-profgen --binary=app --perfdata=own.data --format=text --output=$name.prof
	done
	check_calls llvm-profgen < <(llvm_calls first.prof)

	llvm-profdata merge --sample --text --output=app.prof first.prof second.prof
	check_sum llvm-profgen llvm_calls first.prof second.prof app.prof

	flags+=(-fprofile-sample-use=app.prof)
	check_match "clang: it has the profile's count of calls" \
		"entry_count\", i64 $(llvm_calls app.prof |
		   awk '$1 == "often" { print $2 + 1 }')}" \
		"$(clang "${flags[@]}" -S -emit-llvm -o - app.c)"
	clang "${flags[@]}" -o app.fdo app.c
	check_equal "clang: the program prints the same" "$(cat expected)" "$(./app.fdo $MILLIONS)"
}

# hot_functions GCC_FLAG...
hot_functions() {
	gcc-11 -O2 -ffunction-sections "$@" -S -o - app.c | grep -o 'text\.hot\.[a-z]*' | sort -u
}

test_gcc() {
	local name

	gcc-11 -O2 -gdwarf-4 app.c -o app
	for name in first second; do
		record -b -- ./app $MILLIONS >expected
		create_gcov --binary=app --profile=perf.data --gcov=$name.afdo -gcov_version=1
	done
	check_calls create_gcov < <(gcov_calls first.afdo)

	profile_merger -gcov_version=1 -output_file=app.afdo first.afdo second.afdo
	check_sum create_gcov gcov_calls first.afdo second.afdo app.afdo

	check_match "gcc: it takes the busy function for hot" often \
		"$(hot_functions -fauto-profile=app.afdo)"
	check_no_match "gcc: and not the unused one" never \
		"$(hot_functions -fauto-profile=app.afdo)"
	gcc-11 -O2 -fauto-profile=app.afdo -o app.fdo app.c
	check_equal "gcc: the program prints the same" "$(cat expected)" "$(./app.fdo $MILLIONS)"
}

test_choice_of_llvm
have BOLT perf2bolt merge-fdata llvm-bolt && test_bolt
have "clang" clang llvm-profgen llvm-profdata && test_clang
have gcc gcc-11 create_gcov dump_gcov profile_merger && test_gcc
finish
