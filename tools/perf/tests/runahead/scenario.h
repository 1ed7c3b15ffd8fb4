/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A scenario is a function that runs in a traced child. It arranges its memory,
 * and asks for bursts through small pieces of code, saying how each must end.
 */
#ifndef __PERF_TESTS_SCENARIO_H
#define __PERF_TESTS_SCENARIO_H

#include <stdbool.h>
#include <unistd.h>

#include "runahead-snippets.h"
#include "util/swbranch/arch.h"

#define PAGE		((long)getpagesize())
#define PROT_RW		(PROT_READ | PROT_WRITE)
#define PROT_RX		(PROT_READ | PROT_EXEC)
#define PROT_RWX	(PROT_RW | PROT_EXEC)

/* Runs @scenario with and without PROCMAP_QUERY. Returns TEST_OK, TEST_FAIL or TEST_SKIP. */
int scenario__run(void (*scenario)(void));

/* The rest are for the child. */

/*
 * Have the engine run a call of @code with @arg. The burst must end with @end or, for
 * RUNAHEAD_RUNNING, return. The child really runs only up to the last predicted branch.
 */
void scenario__burst(const void *code, const void *arg, enum runahead_end end, int line);
/* End the scenario with @result, a TEST_* value. */
void scenario__finish(int result, int line);
void scenario__require(bool condition, int line);
/* Take all access to a page away, so that the engine notices on any kernel. */
void scenario__forbid(void *page);
/* Map @size bytes of @fd, or of anonymous memory for -1. A non-NULL @addr is replaced. */
void *scenario__map(void *addr, size_t size, int prot, int flags, int fd);
/* A file of one page, which starts with @size bytes of @data. */
int scenario__file(const void *data, size_t size);

#define EXPECT_END(code, arg, end)	scenario__burst(code, arg, RUNAHEAD_END_##end, __LINE__)
#define EXPECT_RETURN(code, arg)	scenario__burst(code, arg, RUNAHEAD_RUNNING, __LINE__)
#define REQUIRE(condition)		scenario__require(condition, __LINE__)

/* Define @name, the code for assembly @text, and its size, @name##_size. */
#define SNIPPET(name, text)							\
	extern __attribute__((visibility("hidden"))) const u8 name[], name##_size; \
	asm(".pushsection runahead_snippets, \"ax\"; .balign 4\n" #name ": " text "\n"	\
	    #name "_size: .byte (. - " #name ") & 0xff; .popsection")

extern const u8 __start_runahead_snippets[], __stop_runahead_snippets[];

#endif /* __PERF_TESTS_SCENARIO_H */
