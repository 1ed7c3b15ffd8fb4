#!/bin/bash
# Branch stacks: software source, Go, Java and node
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=lib/swbranch.sh
. "$(dirname "$0")/lib/swbranch.sh"

require "Go, Java and node" go javac java node

# Each counts the steps of the Collatz sequences of 1 to a million, in four parts, making garbage.
steps=131434424

cat >collatz.go <<-'END'
	package main

	var garbage [4][]int

	//go:noinline
	func count(part int) (steps int) {
		for i := part + 1; i <= 1000000; i += 4 {
			garbage[part] = make([]int, 16)
			for n := i; n != 1; steps++ {
				if n%2 == 0 { n /= 2 } else { n = 3*n + 1 }
			}
		}
		return
	}

	func main() {
		done := make(chan int)
		for part := 0; part < 4; part++ {
			go func(part int) { done <- count(part) }(part)
		}
		println(<-done + <-done + <-done + <-done)
	}
END
GOCACHE=$PWD/cache HOME=$PWD go build collatz.go
check_equal "a Go program runs correctly" $steps "$(record -b sh -c './collatz 2>&1')"
check_match "and is sampled" '^main\.count\+[^/]*/main\.count\+' "$(entries)"

cat >Collatz.java <<-'END'
	public class Collatz {
		static Object garbage;

		static long count(int part) {
			long steps = 0;
			for (int i = part + 1; i <= 1000000; i += 4) {
				garbage = new int[16];
				for (long n = i; n != 1; steps++)
					n = n % 2 == 0 ? n / 2 : 3 * n + 1;
			}
			return steps;
		}

		public static void main(String[] arguments) {
			System.out.println(java.util.stream.IntStream.range(0, 4).parallel()
					   .mapToLong(Collatz::count).sum());
		}
	}
END
javac Collatz.java
generated='^[^(]*\([^)]*perf-[0-9]+\.map\)/'
check_equal "a Java program runs correctly" $steps "$(record -b java -cp . Collatz)"
check_match "and its generated code is sampled" "$generated" "$(entries brstack,dso)"

cat >collatz.js <<-'END'
	let steps = 0;
	for (let i = 1; i <= 1000000; i++) {
		globalThis.garbage = new Array(16);
		for (let n = i; n != 1; steps++)
			n = n / 2 == Math.floor(n / 2) ? n / 2 : 3 * n + 1;
	}
	console.log(String(steps));
END
check_equal "a node program runs correctly" $steps "$(record -b node collatz.js)"
check_match "and its generated code is sampled" "$generated" "$(entries brstack,dso)"

finish
