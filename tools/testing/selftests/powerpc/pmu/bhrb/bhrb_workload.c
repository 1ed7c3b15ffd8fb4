// SPDX-License-Identifier: GPL-2.0
/*
 * The labelled loop as a program to give to perf. With "labels", it prints the
 * source, target and PERF_BR_* type of each branch that it would take.
 */
#include <stdio.h>

#include "bhrb.h"

int main(int argc, char **argv)
{
	const struct branch_label *label;

	if (argc == 1) {
		labelled_loop(100000);
		return 0;
	}
	if (argc > 2 || strcmp(argv[1], "labels")) {
		fprintf(stderr, "usage: %s [labels]\n", argv[0]);
		return 2;
	}
	for (label = __start_branch_labels; label < __stop_branch_labels; label++)
		printf("%#lx %#lx %u\n", label->from, label->to, branch_class_type(label->class));
	return 0;
}
