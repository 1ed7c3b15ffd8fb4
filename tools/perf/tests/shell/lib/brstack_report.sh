# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
#
# Sourced by the tests of "perf report -b" and "perf script", in place of brstack.sh.
# Their recordings only need addresses with names and lines, so any compiler will do.

# shellcheck source=brstack.sh
. "$(dirname "${BASH_SOURCE[0]}")/brstack.sh"

require "reading branch stacks" python3 cc readelf

# build FILE CC_OPTIONS FUNCTION...: each function is 64 lines and at least 256 bytes long
build() {
	local name

	for name in "${@:3}"; do
		echo "int $name(void) { volatile int n = 0;"
		yes 'n++;' | head -n 62
		echo 'return n; }'
	done >"$1.c"
	# shellcheck disable=SC2086
	cc -g $2 -o "$1" "$1.c" && return
	fail "building $1"
	exit 1
}

build prog "-fPIE -pie" alpha beta gamma_ main
build libone.so "-fPIC -shared" delta epsilon

# rows KEYS [OPTION...]: perf report's rows, as sorted lines of "COUNT VALUE..."
rows() {
	perf report -b --stdio -q -F "sample,$1" "${@:2}" |
		sed -e '/^#/,$d' -e 's/\[[.k]\] //g' | awk 'NF { $1 = $1; print }' | sort
}

# count FIELD AWK_PROGRAM [OPTION...]: lines like those of rows(), counted from perf script
#
# The program sees one branch at a time, with "comm", "pid" and the field's parts in
# variables, and prints its key. fn() drops the offset from "function+0x10".
count() {
	perf script -F "comm,pid,$1" "${@:3}" |
		awk '{ for (i = 3; i <= NF; i++) print $1 "/" $2 "/" $i }' |
		awk -F / '
			function fn(place) { sub(/\+.*/, "", place); return place }
			{
				comm = $1; pid = $2; from = $3; to = $4; prediction = $5
				in_tx = $6; abort = $7; cycles = $8; type = $9
			}'"$2" | sort | uniq -c | awk '{ $1 = $1; print }' | sort
}

# mixed_recording FILE [ARGUMENT...]: 3200 branches with every flag, among the functions
# of two processes. The arguments are those of Recording(), as name=value, and pipe=True.
mixed_recording() {
	synthesize "$@" <<-'EOF'
	import random
	options = eval(f"dict({','.join(sys.argv[2:])})")
	pipe = options.pop("pipe", False)
	rec = Recording("any,u,save_type,hw_index,priv", **options)
	pick = random.Random(1).choice
	rec.comm("first", 100)
	rec.comm("second", 200)
	places = {}
	for pid in 100, 200:
	    prog = rec.mmap("prog", 0x550000000000 + (pid << 20), pid)
	    lib = rec.mmap("libone.so", 0x7f0000000000 + (pid << 20), pid)
	    starts = [prog["alpha"], prog["beta"], prog["gamma_"], lib["delta"], lib["epsilon"]]
	    places[pid] = [start + offset for start in starts for offset in (0x20, 0x80)]
	for _ in range(200):
	    pid = pick((100, 200))
	    at = places[pid]
	    rec.sample([Entry(pick(at), pick(at), *pick(((0, 0), (0, 1), (1, 0))), pick((0, 1)),
	                      pick((0, 0, 1)), pick((0, 1, 9, 10, 999, 40000)), pick(range(1, 16)),
	                      pick(range(4)), pick(range(3)), pick(range(4))) for _ in range(16)],
	               ip=pick(at), pid=pid, callchain=[pick(at), pick(at)])
	rec.write(sys.argv[1], pipe)
	EOF
}

# footer [OPTION...]: each type's share, by report's "Branch Statistics"
footer() {
	perf report --stdio "$@" |
		awk '/Branch Statistics/ { on = 1 }
		     on && /%/ && !/CROSS|_[FB]WD/ { print $1, $2 }' |
		sort
}

# shares: the same, counted from "perf script"
shares() {
	count brstack 'type != "(null)" { print type }' | awk '
		{ n[$2] = $1; total += $1 }
		END { for (type in n) printf "%s: %.1f%%\n", type, 100 * n[type] / total }' | sort
}
