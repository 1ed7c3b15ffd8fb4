#!/bin/bash
# Branch stacks: the names of C++ and stripped functions, and their lines
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/brstack.sh
. "$(dirname "$0")/lib/brstack.sh"
# shellcheck source=lib/llvm.sh
. "$brstack_lib/llvm.sh"

require "names" python3 c++ clang++ readelf addr2line c++filt
if ! perf check feature dwarf >/dev/null; then
	skip "names" "perf was built without libdw"
	exit 2
fi

cat >shop.cc <<'EOF'
#include <map>
#include <string>
volatile int sink;
namespace shop {
struct Cart { int operator()(int, char); bool operator<(const Cart &) const; };
int Cart::operator()(int, char) { return sink++; }
bool Cart::operator<(const Cart &) const { return sink++; }
int lookup(std::map<std::string, std::map<int, long>> *, int) { return sink++; }
template <class A, class B> A total(A, B) { return sink++; }
template long total(long, char);
}
extern "C" int total() { return sink++; }
extern "C" int f() { return sink++; }
int main() { return sink++; }
EOF

# record PROGRAM [FILE]: write a recording with an entry at the start of each function.
# The entries are aborts, which need no branch instruction. FILE is the path to record.
record() {
	synthesize "$@" <<-'EOF'
	rec = Recording()
	at = rec.mmap(sys.argv[1], name=os.path.abspath(sys.argv[-1]))
	for name in at.symbols:
	    if name in ("f", "total", "main") or name.startswith(("_ZN4shop", "_ZNK4shop")):
	        rec.sample([Entry(at[name], at["main"], abort=1)])
	rec.write("perf.data")
	EOF
}

# fields "FIELD..." [OPTION...]: those fields of each row of "perf branch edges", sorted
fields() {
	perf branch edges --json -q "${@:2}" | python3 -c 'import json, sys
for row in json.load(sys.stdin)["rows"]:
    print(*(row[field] for field in sys.argv[1].split()))' "$1" | sort
}

for compiler in clang++ c++; do
	$compiler -g shop.cc -o shop
	record shop
	check_equal "source lines are addr2line's, by $compiler" \
		"$(fields address | addr2line -s -e shop | cut -d ' ' -f 1)" \
		"$(fields "address srcline" | cut -d ' ' -f 2)"
done

# selects PATTERN MANGLED_PART...
selects() {
	check_equal "${1:0:50} selects its functions" \
		"$(nm shop | grep -F "$(printf '%s\n' "${@:2}")" | sed 's/^0*//; s/ .*//' | sort)" \
		"$(fields address "$1")"
}

selects shop::lookup 6lookup
selects lookup 6lookup
selects shop::total 5total
selects total ' total'
selects 'shop::Cart::operator()' Cartcl
selects 'Cart::operator<,lookup' Cartlt 6lookup
selects 'shop::Cart::*' 4shop4Cart
selects "$(fields symbol lookup)" 6lookup
selects "$(fields symbol shop::total),$(fields symbol lookup)" 5total 6lookup
selects "$(perf branch edges -w 60 '*Cart*(int*' | grep -o 'sho[^ ]*)')" Cartcl
check_equal "a C function called f is not a float" f "$(fields symbol f)"
check_match "a mistyped name gets the nearest first" shop::lookup \
	"$(perf branch sites shop::lokup | grep -A 1 'The nearest')"
check_match "so it does from graph" shop::lookup "$(perf branch graph lokup 2>&1)"

for view in sites edges "diff perf.data perf.data"; do
	# shellcheck disable=SC2086
	check "$view fits 120 columns" [ "$(perf branch $view -q | wc -L)" -le 120 ]
done
check_match "a table keeps the short name" ' shop::lookup ' "$(perf branch edges)"
check "--width 0 prints a name whole" grep -qF "$(fields symbol lookup)" <(perf branch edges -w 0)

expected=$(fields address | sed 's/.*/& fn_&/')
strip -o stripped shop
record shop stripped
check_equal "stripped functions are named by their addresses" "$expected" \
	"$(fields "address symbol")"
read -r at name <<<"$expected"
check_equal "and such a name selects" "$at" "$(fields address "$name")"

mv perf.data old.data
c++ -Wl,--build-id=md5 shop.cc -o shop
strip -o rebuilt shop
record shop rebuilt
check_no_match "diff pairs no two builds by a made-up name" 'offset|order' \
	"$(perf branch diff old.data perf.data --csv -q)"

finish
