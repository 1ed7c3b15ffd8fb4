// SPDX-License-Identifier: GPL-2.0
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <unistd.h>

#include "util/swbranch/memory/mappings.h"
#include "debug.h"
#include "scenario.h"
#include "stepper.h"
#include "tests/tests.h"

/* An engine that blocks reading the child's memory never returns, so an alarm kills the test. */
#define PATIENCE_SECONDS	120

void scenario__finish(int result, int line)
{
	scenario__burst(NULL, NULL, result, line);
}

void scenario__require(bool condition, int line)
{
	if (!condition)
		scenario__finish(TEST_FAIL, line);
}

void *scenario__map(void *addr, size_t size, int prot, int flags, int fd)
{
	flags |= (addr ? MAP_FIXED : 0) | (fd < 0 ? MAP_ANONYMOUS : 0);
	addr = mmap(addr, size, prot, flags, fd, 0);
	REQUIRE(addr != MAP_FAILED);
	return addr;
}

void scenario__forbid(void *page)
{
	REQUIRE(!mprotect(page, PAGE, PROT_NONE));

	/* Without PROCMAP_QUERY the engine rereads the mappings only if their size changes. */
	ra_mappings__probe();
	if (!ra_mappings__can_query())
		scenario__map(NULL, PAGE, PROT_NONE, MAP_PRIVATE, -1);
}

int scenario__file(const void *data, size_t size)
{
	FILE *file = tmpfile();

	REQUIRE(file && write(fileno(file), data, size) == (ssize_t)size);
	REQUIRE(!ftruncate(fileno(file), PAGE));
	return fileno(file);
}

static void child(const void *arg)
{
	void (*scenario)(void) = arg;

	/* Fault the snippets in: after fork(), the child's code pages are not present. */
	for (const u8 *at = __start_runahead_snippets; at < __stop_runahead_snippets; at++)
		READ_ONCE(*at);
	scenario();
	scenario__finish(TEST_OK, 0);
}

static bool serve_burst(struct stepper *s)
{
	struct scenario_request request = machine__request(&s->regs);
	enum runahead_end expected = request.verdict;
	struct user_regs_struct regs = s->regs;
	bool returned;

	if (!stepper__check(s, STEPPER_MAX_BRANCHES))
		return false;
	returned = stepper__ip(s) == request.back;
	if (expected == RUNAHEAD_RUNNING ? !returned : returned || s->end != expected) {
		pr_debug("after %u branches: %s\n", s->branches,
			 returned ? "returned" : runahead__end_name(s->end));
		return false;
	}

	s->regs = regs;
	machine__end_request(&s->regs);
	return stepper__set_regs(s) && stepper__resume(s, PTRACE_CONT) == SIGTRAP;
}

static int serve(struct stepper *s)
{
	struct scenario_request request;

	while ((request = machine__request(&s->regs)).code) {
		if (!serve_burst(s)) {
			pr_debug("the burst of line %d went wrong\n", request.line);
			return TEST_FAIL;
		}
	}
	if (request.verdict != TEST_OK)
		pr_debug("gave up at line %d\n", request.line);
	return request.verdict;
}

int scenario__run(void (*scenario)(void))
{
	int result = TEST_OK;

	alarm(PATIENCE_SECONDS);
	for (int old_kernel = 0; old_kernel <= 1 && result == TEST_OK; old_kernel++) {
		struct stepper s;

		ra_mappings__avoid_query = old_kernel;
		result = stepper__init(&s, child, scenario) ? serve(&s) : TEST_FAIL;
		stepper__exit(&s);
		if (result != TEST_OK && old_kernel)
			pr_debug("without PROCMAP_QUERY\n");
	}
	ra_mappings__avoid_query = false;
	alarm(0);
	return result;
}
