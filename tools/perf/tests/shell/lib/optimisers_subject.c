// SPDX-License-Identifier: GPL-2.0
/*
 * A program whose profile is known: it calls often() three times for each call
 * of seldom(), and never(), never. Its argument is how many million calls to make.
 */
#include <stdio.h>
#include <stdlib.h>

#define noinline __attribute__((noinline))

noinline unsigned int often(unsigned int x)
{
	return x * 5 + 1;
}

noinline unsigned int seldom(unsigned int x)
{
	return x * 9 + 1;
}

noinline unsigned int never(unsigned int x)
{
	return x * 13 + 1;
}

int main(int argc, char **argv)
{
	long calls = atol(argv[1]) * 1000000;
	unsigned int x = 1;

	for (long i = 0; i < calls; i++) {
		if (argc > 2 && x == 7)
			x = never(x);
		else if (i % 4)
			x = often(x);
		else
			x = seldom(x);
	}
	printf("%u\n", x);
	return 0;
}
