#!/bin/bash
# Branch stacks: several recordings, spans of time, and the files of later perfs
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/annotate_model.sh
. "$(dirname "$0")/lib/annotate_model.sh"

build_model pie -pie --build-id
build_model other -pie --build-id=0x0123456789abcdef0123456789abcdef01234567
cp pie copy
cp pie.labels copy.labels
mkdir folder empty
echo "not a recording" >folder/notes.txt

record_model <<'EOF'
def write(file, program, rounds, attr_size=None, later_record=False, **where):
    rec = Recording(arch="x86_64")
    rec.attr_size = attr_size or rec.attr_size
    at = load(rec, program, build_id=True, **where)
    if later_record:
        rec.records.append(rec.record(100, 0, bytes(8)))
    rec.trace(history(at, rounds))
    rec.write(file, "pipe" in file)

write("folder/a.data", "pie", 100)
write("folder/b.data", "copy", 40, base=0x7f0000000000)
write("other.data", "other", 8)
write("long.data", "pie", 100, attr_size=256)
write("long-pipe.data", "pie", 100, attr_size=256)
write("later.data", "pie", 100, later_record=True)

# A sample a microsecond. Text of four huge pages, of which the program moves some.
for file, size in ("huge", 4 << 20), ("jit", 4096), ("beyond", 16 << 20):
    rec = Recording(arch="x86_64")
    at = Mapping("pie.labels", 1 << 30)
    offset, address, _ = at.code[0]
    rec.mmap_range(os.path.abspath("pie"), at.bias + address, 8 << 20, offset)
    rec.mmap_range("//anon", at.bias + (address if file == "jit" else 0), size)
    for _ in range(10):
        rec.sample([(at["L_call"], at["work"])])
    rec.write(file + ".data")
EOF

# calls [OPTION...]: the object and the count of each edge to work(), which a round calls once
calls() {
	perf branch edges --json -q "$@" | python3 -c 'import json, sys
for row in json.load(sys.stdin)["rows"]:
    if row["target_symbol"] == "work" and row["type"] == "CALL":
        print(row["dso"], row["count"])' | xargs
}

check_equal "a repeated -i adds up one build, whatever its path" "pie 140" \
	"$(calls -i folder/a.data -i folder/b.data)"
check_equal "a folder is added up" "pie 140" "$(calls -i folder)"
check_equal "another build stays apart" "pie 100 other 8" "$(calls -i folder/a.data -i other.data)"
check_match "diff takes a folder on each side" 'folder: [0-9]+ entries' \
	"$(perf branch diff folder folder)"
check_match "an empty folder is refused" 'empty has no recording' "$(perf branch -i empty 2>&1)"
check_match "a missing file among several is named" absent.data \
	"$(perf branch -i folder -i absent.data 2>&1)"
check_match "standard input is read only once" 'only one' "$(perf branch -i - -i - 2>&1)"
for i in {1..401}; do
	ln folder/a.data "empty/$i.data"
done
check_match "too many recordings are refused" 'more than 400' "$(perf branch -i empty 2>&1)"

if perf record -q -N --threads -e cpu-clock:u -o threads.data true; then
	check_match "a folder from --threads is one recording" \
		'^threads.data has no branch stacks' \
		"$(perf branch -i threads.data 2>&1)"
else
	skip "a folder from --threads is one recording" "perf record --threads fails here"
fi

span=0.000006,0.000009
check_equal "--time selects the samples that perf script's does" \
	"pie $(perf script -F brstack -i huge.data --time $span | wc -w)" \
	"$(calls -i huge.data --time $span)"
check_match "a bad --time is refused" 'Invalid time' "$(perf branch -i huge.data --time x 2>&1)"

check_equal "text on huge pages keeps its symbols" "pie 10" "$(calls -i huge.data)"
check_match "so it does in report" 'driver .*work' "$(perf report -b --stdio -i huge.data)"
for file in jit beyond; do
	check_match "other anonymous code ($file) replaces a file's" JIT \
		"$(perf branch -i $file.data)"
done

check_equal "a longer attribute is read" "pie 100" "$(calls -i long.data)"
check_equal "so it is from a pipe" "pie 100" "$(calls -i - < <(cat long-pipe.data))"
check_equal "a later perf's own record is skipped" "pie 100" "$(calls -i later.data)"
if [ -e "${BRANCH_CORPUS-}/sleep.compressed2.data" ]; then
	check_match "a file that perf 6.16 compressed is read" '^ *sleep ' \
		"$(perf script -f -F comm,ip -i "$BRANCH_CORPUS/sleep.compressed2.data")"
else
	skip "a file that perf 6.16 compressed is read" "BRANCH_CORPUS has none"
fi

finish
