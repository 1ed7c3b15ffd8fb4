// SPDX-License-Identifier: GPL-2.0
/*
 * Test the pacing of visits on simulated threads, with a simulated clock.
 */
#include <linux/kernel.h>
#include <linux/time64.h>
#include <stdlib.h>

#include "debug.h"
#include "tests/tests.h"
#include "util/swbranch/pace.h"

#define DEPTH		32
#define STACK_WORK	200

/**
 * struct model - a recording
 * @pace: what is tested
 * @held_ns: for how long a visit holds the thread
 * @cpu_ns: the tracer's CPU time for a visit
 * @call_work: the thread makes a system call after so many instructions, or 0
 * @threads: how many such threads run at once, less one
 * @now: the time
 */
struct model {
	struct pace	pace;
	u64		held_ns;
	u64		cpu_ns;
	u64		call_work;
	unsigned int	threads;
	u64		now;
};

/* Counts per second and per thread. */
struct rates {
	double	visits;
	double	stacks;
	double	calls;
};

static struct rates run(struct model *m, double seconds)
{
	u64 end = m->now + seconds * NSEC_PER_SEC;
	double each = 1 / seconds / (1 + m->threads);
	struct rates rates = {};

	while (m->now < end) {
		struct visit_report report = { .held_ns = m->held_ns, .cpu_ns = m->cpu_ns };
		struct burst_plan *plan = &report.invitation.plan;
		u64 period = pace__next_period(&m->pace);

		pace__plan(&m->pace, period, &report.invitation);
		report.done.samples = min_t(u64, plan->samples, plan->work / STACK_WORK + 1);
		report.done.work = report.done.samples * STACK_WORK;
		report.calls = m->call_work ? report.done.work / m->call_work : 0;
		m->now += period / (1 + m->threads);
		pace__account(&m->pace, &report, m->now);

		rates.visits += each;
		rates.stacks += each * report.done.samples;
		rates.calls += each * report.calls;
	}
	return rates;
}

/* Start a recording with @stacks a second, or 0 for the default, and return its steady rates. */
static struct rates settle(struct model *m, unsigned int stacks)
{
	srand48(1);
	m->cpu_ns = max(m->cpu_ns, m->held_ns);
	pace__init(&m->pace, stacks ? NSEC_PER_SEC / stacks : 0, DEPTH, m->now);
	run(m, 60);
	return run(m, 60);
}

static bool is_within(const char *what, double value, double low, double high)
{
	pr_debug("%s: %g, for %g to %g\n", what, value, low, high);
	return value >= low && value <= high;
}

static int verdict(bool ok)
{
	return ok ? TEST_OK : TEST_FAIL;
}

static int test__default_share(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct model cheap = { .held_ns = 10 * NSEC_PER_USEC };
	struct model dear = { .held_ns = NSEC_PER_MSEC };

	return verdict(is_within("cheap visits", settle(&cheap, 0).visits, 95, 105) &&
		       is_within("held, %", settle(&dear, 0).visits / 10, 1, 2));
}

static int test__chosen_rate(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct model rare = { .held_ns = NSEC_PER_MSEC }, often = rare;
	struct model dear = { .held_ns = 10 * NSEC_PER_MSEC };

	return verdict(is_within("stacks at -F 20", settle(&rare, 20).stacks, 19, 21) &&
		       is_within("at -F 8000", settle(&often, 8000).stacks, 7600, 8400) &&
		       is_within("held when dear, %", settle(&dear, 8000).visits, 23, 26));
}

static int test__start(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct model m = { .held_ns = NSEC_PER_MSEC / 2, .cpu_ns = NSEC_PER_MSEC };
	double first, rest;

	srand48(1);
	pace__init(&m.pace, 0, DEPTH, 0);
	first = run(&m, 0.01).visits * 0.01;
	rest = run(&m, 0.99).visits * 0.99;
	return verdict(is_within("visits in 10 ms", first, 5, 15) &&
		       is_within("held in the first second, %", (first + rest) / 20, 1, 3));
}

static int test__slow_burst(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct model m = { .held_ns = 10ULL * NSEC_PER_SEC, .cpu_ns = 10ULL * NSEC_PER_SEC };

	srand48(1);
	pace__init(&m.pace, 0, DEPTH, 0);
	run(&m, 0.0001);
	m.held_ns = 100 * NSEC_PER_USEC;
	m.cpu_ns = m.held_ns;
	return verdict(is_within("visits after it", run(&m, 3).visits, 15, 200));
}

static int test__server(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct model m = { .held_ns = 10 * NSEC_PER_USEC, .call_work = 10000 };
	struct rates rates = settle(&m, 0);

	return verdict(is_within("calls in a burst", rates.calls / rates.visits, 7, 9));
}

static int test__many_threads(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct model m = { .held_ns = NSEC_PER_MSEC / 2, .cpu_ns = NSEC_PER_MSEC, .threads = 255 };

	return verdict(is_within("the tracer's load, %", settle(&m, 0).visits * 25.6, 40, 55));
}

static struct test_case cases[] = {
	TEST_CASE("Pacing: by default a thread is held for 1 to 2%", default_share),
	TEST_CASE("Pacing: -F is kept to, up to a quarter of the time", chosen_rate),
	TEST_CASE("Pacing: a short program gets visits, at little cost", start),
	TEST_CASE("Pacing: one slow burst does not end the sampling", slow_burst),
	TEST_CASE("Pacing: a server's burst spans a request", server),
	TEST_CASE("Pacing: the tracer is at most half busy", many_threads),
	{ .name = NULL }
};

struct test_suite suite__swbranch_pace = {
	.desc = "Branch stacks: software source, pacing",
	.test_cases = cases,
};
