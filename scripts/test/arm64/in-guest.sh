#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# in-guest.sh [VARIABLE=VALUE...] [PART...]: run machine.sh in an arm64 guest.
#
# A VARIABLE that starts with RUNAHEAD_ goes to the tests, and any other to the guest.

# shellcheck source=scripts/test/arm64/lib.sh
. "$(dirname "$0")/lib.sh"

TESTS=("$TOP"/tools/perf/tests/shell/record_sw{,_arm64,_filters,_fair,_harmless,_unnoticed}.sh
       "$TOP"/tools/perf/tests/shell/record_sw_{privileges,kills,attach}.sh)

# Compiling takes minutes under emulation. So the programs that the tests build are built
# here, with signed return addresses, and the guest's "cc" only copies the right one.
build_programs() {
	local words version protection

	{
		sed -n 's/^build [^ ]* //p' "${TESTS[@]}"
		for version in 0 1; do
			echo "swbranch_changes.c -no-pie -fno-inline -DVERSION=$version"
			echo "swbranch_changes.c -shared -fPIC -DVERSION=$version"
		done
	} | sort -u | while read -ra words; do
		# This one is unwound by DWARF, and Debian 12's libunwind stops at a signed address.
		protection=standard
		[[ ${words[*]} != *-fPIE* ]] || protection=none
		"${CROSS}gcc" -O1 -g -fno-omit-frame-pointer -pthread -o "${words[*]}" \
			-mbranch-protection=$protection "$SUBJECTS/${words[0]}" "${words[@]:1}"
	done

	cat >cc <<-'END'
		#!/bin/bash
		while [ $# -gt 0 ] && [ "$1" != -o ]; do shift; done
		program="${*:3}"
		exec cp "${0%/*}/${program##*/}" "$2"
	END
	chmod +x cc
}

settings=(CPU=arm64) environment='' name=''
while [[ ${1-} = *=* ]]; do
	case $1 in
	RUNAHEAD_*)	environment+=" $1" ;;
	*)		settings+=("$1") name+=" $1" ;;
	esac
	shift
done

make_part programs-arm64 "Building the programs of the arm64 guest's tests" build_programs \
	"$SUBJECTS"/swbranch_*.[chS] "${TESTS[@]}" <(declare -f build_programs)
dir=$SCRATCH/work
copy_scripts "$dir" scripts/test/{perf,arm64/machine}.sh
cp -r "$GUEST/programs-arm64" "$dir/programs"

scripts/guest/run.sh "${settings[@]}" DIR="$dir" TIMEOUT=7200 \
	CMD="PATH=/work/programs:\$PATH$environment scripts/test/arm64/machine.sh ${*@Q}" |
	sed -uE "s/^(not )?ok /&arm64 guest$name: /"
rm -rf "$BUILD/log/perf-test-arm64"
cp -r "$dir/build/log/perf-test" "$BUILD/log/perf-test-arm64"
