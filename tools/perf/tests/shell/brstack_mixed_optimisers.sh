#!/bin/bash
# Branch stacks: time samples change nothing for BOLT, llvm-profgen and create_gcov
# SPDX-License-Identifier: GPL-2.0
#
# Each tool reads the same stacks twice: alone, and among samples with empty stacks.
# shellcheck disable=SC2119,SC2317

# shellcheck source=lib/brstack.sh
. "$(dirname "$0")/lib/brstack.sh"

if [ "$(uname -m)" != x86_64 ]; then
	skip "time samples and optimisers" "the program's branches are found in x86-64 code"
	exit 2
fi
require "time samples and optimisers" python3 cc readelf objdump
cc -O1 -gdwarf-4 -fno-omit-frame-pointer -Wl,--emit-relocs -o app \
	"$brstack_lib/optimisers_subject.c"

synthesize <<'EOF'
code = subprocess.check_output(["objdump", "-d", "--no-show-raw-insn", "app"], text=True)
for name, timed, callchains in (("plain", 0, 0), ("mixed", 3, 0),
                                ("plain-g", 0, 1), ("mixed-g", 3, 1)):
    rec = Recording(callchains=callchains, software=True)
    app = rec.mmap("app", build_id=True)
    stacks = []
    for callee in "often", "often", "often", "seldom":
        call, back = (app.bias + int(at, 16) for at in
                      re.search(rf"(\w+):\s+call .*<{callee}>\n *(\w+):", code).groups())
        ret = app.bias + int(re.search(rf"(?s)<{callee}>:.*?(\w+):\s+ret", code)[1], 16)
        stacks.append([(ret, back), (call, app[callee])])
    for n, stack in enumerate(stacks * 25):
        for _ in range(timed):
            rec.sample(ip=app["never"], period=1000000, callchain=[back])
        # As the source does: llvm-profgen would take the lines above for a call chain.
        if timed and not n:
            rec.mmap_data(0x1000)
        rec.sample(stack)
    if timed:
        rec.sample(ip=app["never"], period=1000000)
    rec.write(name + ".data")
EOF

# Each of these prints the profile that the program $1 makes of the recording $2.
bolt() {
	"$1" -p "$2" -o profile app >log 2>&1 && sort profile
}

profgen() {
	"$1" --binary=app --perfdata="$2" --format=text --output=profile >log 2>&1 && cat profile
}

gcov() {
	"$1" --binary=app --profile="$2" --gcov=profile -gcov_version=1 >log 2>&1 &&
		dump_gcov -gcov_version=1 profile
}

# compare FUNCTION NAME [-g]: with every installed version of NAME, and also with call chains
compare() {
	local program programs g plain

	programs=$(realpath -qe /usr/lib/llvm-*/bin/"$2" "$(command -v "$2")" | xargs -r dirname |
		   sort -u)
	[ -n "$programs" ] || skip "$2" "$2 is not installed"
	for program in $programs; do
		program+=/$2
		for g in "" "${@:3}"; do
			plain=$("$1" "$program" "plain$g.data")
			check_match "$program$g: the stacks give a profile" often "$plain"
			check_equal "$program$g: time samples leave it the same" \
				"$plain" "$("$1" "$program" "mixed$g.data" || cat log)"
		done
	done
}

compare bolt perf2bolt
compare profgen llvm-profgen -g
compare gcov create_gcov -g
finish
