#!/bin/bash
# Branch stacks: annotate's branch view
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_view.sh
. "$(dirname "$0")/lib/annotate_view.sh"

build_model fixed
build_model pie -pie
build_model lib.so -shared
record_model <<'EOF'
rec = Recording(arch="x86_64")
rec.trace(history(load(rec, "fixed")))
rec.trace(history(load(rec, "pie", pid=200), skip_every=3), pid=200)
rec.trace(history(load(rec, "lib.so", base=0x7f0000000000), skip_every=2, flags=False))
rec.write("perf.data")
rec.write("pipe.data", pipe=True)

# As if something unrecorded had happened in between: past a return, and backwards.
rec = Recording(arch="x86_64")
at = load(rec, "pie")
rec.trace(history(at, flags=False))
rec.sample([(at["L_last"], at["L_body"]), (at["L_call"], at["work"]), (0, 0)])
rec.sample([(at["L_skip"], at["L_join"]), (at["L_again"], at["L_body"])])
rec.write("gaps.data")

rec = Recording("cond,any_call,u", arch="x86_64")
at = load(rec, "pie")
rec.trace([e for e in history(at) if e.type != "RET"], ip=at["often"])
rec.sample([Entry(at["L_ind"], at[to], predicted=1) for to in ("work", "work", "driver")])
rec.write("filtered.data")

rec = Recording("stack,any_call,u", arch="x86_64")
rec.trace([e for e in history(load(rec, "pie")) if "CALL" in e.type])
rec.write("stack.data")
EOF

check_view "describes a program at a fixed address" perf.data fixed work
check_view "describes a position-independent program" perf.data pie work
check_view "describes a shared library" perf.data lib.so work
check_view "ranks an indirect call's targets" perf.data pie driver
check_equal "annotate describes piped input" "$(expected_view perf.data pie work)" \
	"$(perf annotate -i - --stdio --dsos pie work < <(cat pipe.data) | comments)"

check_view "infers no run across a gap" gaps.data pie work
listing=$(perf annotate -i gaps.data --stdio2 work)
check_match "annotate counts the runs that it left out" '^# Left out 2 of' "$listing"
check_match "annotate says that prediction is unknown" 'prediction: not recorded' "$listing"
for mark in ran entered "-N%, taken N/M" +N%; do
	check "annotate explains $mark" grep -qF -- " $mark: " <<<"$listing"
done

# No sample fell in work().
check_view "shows the taken counts of a filtered recording" filtered.data pie work filtered
check_view "shows the top targets of a filtered recording" filtered.data pie driver filtered
# No branch goes to driver().
check_view "shows the calls of a call-stack recording" stack.data pie driver filtered
for interface in --stdio --stdio2; do
	check_equal "annotate $interface says once how to record the rest" 1 \
		"$(perf annotate -i filtered.data $interface | grep -c 'perf record -j any')"
	check_no_match "annotate $interface --no-branches hides the view" '#' \
		"$(perf annotate -i filtered.data $interface --no-branches)"
done

# colour LABEL: the code of the escape sequence before that instruction's address
colour() {
	local address

	address=$("$OBJDUMP" -t fixed.labels | sed -nE "s/^0*([0-9a-f]+) .* $1\$/\\1/p")
	perf annotate -i perf.data --stdio --stdio-color always --dsos fixed work |
		sed -nE "s/.*\\x1b\\[([0-9]+)m +$address:.*/\\1/p"
}
check_equal "annotate --stdio shows hot code in red and the rest in magenta" "31 35" \
	"$(colour L_body) $(colour L_join)"

# check_foreign NAME MACHINE TRIPLET: annotate another architecture's recording, without types
check_foreign() {
	OBJDUMP=$3-objdump
	if ! command -v "$OBJDUMP" >/dev/null; then
		skip "annotate describes $1 recording" "$OBJDUMP is not installed"
		return
	fi

	build_model "$2" -pie
	record_model <<-EOF
		rec = Recording(arch="$2")
		rec.trace([e._replace(type=0) for e in history(load(rec, "$2"))])
		rec.write("$2.data")
	EOF
	check_view "describes $1 recording" "$2.data" "$2" work
	check_view "ranks the targets of $1 recording" "$2.data" "$2" driver
}

check_foreign "a POWER" ppc64le powerpc64le-linux-gnu
check_foreign "an arm64" aarch64 aarch64-linux-gnu

finish
