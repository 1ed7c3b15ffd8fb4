#!/bin/bash
# Branch stacks: exports, read by callgrind_annotate, pprof and Go's compiler
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"
# shellcheck source=lib/branch_rows.sh
. "$brstack_lib/branch_rows.sh"

require "export" python3 objcopy objdump callgrind_annotate

# Unescaped in callgrind's format, "(1)" would be a name's id, and the newline a new record.
odd=$'(1) odd\nfn=x\xff'
build odds branch_odds.c -fno-inline
objcopy --redefine-sym "seldom=$odd" odds
record -F 4000 -j any,u ./odds 20000000
calls=$(entries brstacksym | grep -c '/often+0x0/')

perf branch export -q --format=callgrind -o callgrind.out
tree=$(callgrind_annotate --threshold=100 --auto=no --tree=calling callgrind.out 2>errors | tr -d ,)
check "callgrind_annotate reads the export without a warning" [ ! -s errors ]
check_match "it has the calls that perf script lists" ":often \(${calls}x\)" "$tree"
check_match "an odd name stays one name" ':\(1\) odd\?fn=x\? \(' "$tree"

# A function without a branch before its return runs all of its instructions each time.
size=$(objdump -d --disassemble=often odds | grep -cP '^ +[0-9a-f]+:\t.*\t')
check_match "it counts instructions" \
	"^ *$((size * $(each taken sites often))) .* \*  .*:often " "$tree"
check_equal "inclusive costs are shares of the same total" \
	"$(callgrind_annotate --auto=no callgrind.out | awk '/PROGRAM TOTALS/ { print $1 }')" \
	"$(callgrind_annotate --auto=no --inclusive=yes callgrind.out |
	   awk '/PROGRAM TOTALS/ { print $1 }')"
check_match "it annotates the source" '^ *[0-9,]+ .*while \(--left\)' \
	"$(callgrind_annotate --auto=yes callgrind.out)"
check_match "it has a conditional jump's counts" \
	"^jcnd=$(each 'f"{taken}/{taken + not_taken}"' sites coin_toss -j cond) " \
	"$(cat callgrind.out)"

check_match "a format must be chosen" 'callgrind or --format=pprof' \
	"$(perf branch export --format=gprof -o x 2>&1)"
check_match "and a file" '-o FILE' "$(perf branch export --format=pprof 2>&1)"
check_match "a recording is never overwritten" 'would be lost' \
	"$(perf branch export --format=pprof -o perf.data 2>&1)"
check_match "an empty export is refused" 'no branch to export' \
	"$(perf branch export --format=pprof -o x -d none 2>&1)"
check_match "a failed write is an error" 'Cannot write /dev/full: No space' \
	"$(perf branch export --format=pprof -o /dev/full 2>&1 && echo succeeded)"

go=${BRANCH_GO:-go}
if ! "$go" help build 2>/dev/null | grep -q -- -pgo; then
	skip "pprof" "BRANCH_GO names no Go that can build from a profile"
	finish
fi
export GOCACHE=$PWD/cache GOPATH=$PWD/go GOTOOLCHAIN=local CGO_ENABLED=0 GOPROXY=off

perf branch export -q --format=pprof -o odds.pprof
top=$("$go" tool pprof -top -nodefraction=0 odds.pprof 2>&1)
check_match "pprof has the calls that perf script lists" "^ *$calls .* often\$" "$top"
check_match "pprof knows the program" '^File: odds' "$top"
check_match "an odd name stays text in pprof" '\(1\) odd\?fn=x\?$' "$top"
check_match "pprof has the instructions" "^ *$((size * $(each taken sites often))) .* often\$" \
	"$("$go" tool pprof -top -sample_index=instructions odds.pprof 2>&1)"

cat >main.go <<'EOF'
package main

type shape interface{ area(int) int }
type square struct{ side int }
type circle struct{ radius int }

func (s *square) area(n int) int { return s.side * s.side * n }
func (c *circle) area(n int) int { return 3 * c.radius * c.radius * n }

//go:noinline
func total(shapes []shape) (sum int) {
	for i, one := range shapes {
		sum += one.area(i) // hot
	}
	return
}

func main() {
	shapes := []shape{&circle{1}}
	for i := 0; i < 99; i++ {
		shapes = append(shapes, &square{i})
	}
	for i := 0; i < 3000000; i++ {
		total(shapes)
	}
}
EOF
"$go" build -o shapes main.go
record -F 4000 -j any,u ./shapes
perf branch export -q --format=pprof -o shapes.pprof
check_match "Go's compiler devirtualises the hot call from the profile" \
	"$(line_of main.go '// hot'):[0-9]+: PGO devirtualizing .*square" \
	"$("$go" build -pgo=shapes.pprof -gcflags=-m -o faster main.go 2>&1)"
check "and the program still runs" ./faster

finish
