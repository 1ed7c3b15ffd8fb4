// SPDX-License-Identifier: GPL-2.0
/*
 * Stop real programs at random, and step them through what the engine predicts.
 */
#include <fcntl.h>
#include <paths.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

#include "debug.h"
#include "stepper.h"
#include "tests/tests.h"

#define BRANCHES	35000
#define DEPTH		32
/* Single-stepping is slow, so for each burst that is stepped, this many are only predicted. */
#define EXTRA_STOPS	15
#define START_NSECS	200000000

static const char * const sqlite[] = {
	"sqlite3", ":memory:",
	"create table t(k primary key, x, s);\n"
	"with recursive n(i) as (select 1 union all select i + 1 from n where i < 5000)\n"
	"  insert into t select i * 7919 % 5003, i / 7.0, printf('%.9g', i * 1.1) from n;\n"
	"select sum(sqrt(a.x) * b.x), max(a.s || b.s), avg(cast(c.s as real))\n"
	"  from t a, t b, t d join t c on c.k = (a.k + b.k + d.k) % 5003 where c.s like '%1%';",
	NULL
};

static const char * const python[] = {
	"python3", "-I", "-c",
	"import json, math, re\n"
	"while True:\n"
	"  d = {str(i): [math.sin(i) * math.exp(i / 99), 'ab' * i] for i in range(200)}\n"
	"  s = json.dumps(d)\n"
	"  sorted(json.loads(s).values()), re.findall(r'\\d+\\.\\d', s[:2000]), 3 ** 999 // 7\n"
	"  sum(x ** 1.5 / math.hypot(x, 2) for x in range(500)), s.upper().encode().count(b'A')\n",
	NULL
};

/* Run cc1 directly: gcc would run it in a child, which is not traced. */
static const char * const compiler[] = {
	"sh", "-c",
	"cc1=$(gcc -print-prog-name=cc1) && exec $cc1 -quiet -O3 -o - - <<EOF\n"
	"#define F(n) double f##n(double *a, int *b, int m) { double s = n / 3.0; "
	"for (int i = 0; i < m; i++) switch (b[i] % 5) { case 0: s += a[i] * 1.1; break; "
	"case 1: for (int j = 0; j < 9; j++) b[j] ^= b[i] >> j; default: s /= b[i]; } return s; }\n"
	"#define G(n) F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7)\n"
	"#define H(n) G(n##0) G(n##1) G(n##2) G(n##3) G(n##4) G(n##5) G(n##6) G(n##7)\n"
	"#define I(n) H(n##0) H(n##1) H(n##2) H(n##3) H(n##4) H(n##5) H(n##6) H(n##7)\n"
	"I(1) I(2) I(3) I(4) I(5) I(6) I(7) I(8)\n"
	"EOF\n",
	NULL
};

static void execute(const void *arg)
{
	char * const *argv = arg;

	/*
	 * Lazy binding saves registers with XSAVEC, which is free to leave out those
	 * that are zero: the dead bytes that it leaves on the stack are not predictable.
	 */
	setenv("LD_BIND_NOW", "1", 1);
	setenv("PATH", _PATH_DEFPATH, 1);
	dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
	execvp(argv[0], argv);
}

static int compare(struct stepper *s)
{
	unsigned int checked = 0, bursts = 0, ends[RUNAHEAD_END_MAX] = {};
	/* RUNAHEAD_BRANCHES lowers the count for slow machines, such as emulators. */
	const char *wanted = getenv("RUNAHEAD_BRANCHES");

	while (checked < (wanted ? strtoul(wanted, NULL, 0) : BRANCHES)) {
		u64 last_ip = stepper__ip(s);

		TEST_ASSERT_VAL("the program ended", stepper__run(s, 100 + lrand48() % 200));
		/*
		 * Skip stops that a user-mode timer would not make: at system calls,
		 * and at one page fault after another of the same instruction.
		 */
		if (machine__is_at_call(s) || stepper__ip(s) == last_ip)
			continue;

		s->batch = lrand48() % 2 ? 1 : 1 + lrand48() % STEPPER_MAX_BATCH;
		if (bursts++ % (EXTRA_STOPS + 1)) {
			stepper__predict(s, DEPTH);
		} else {
			TEST_ASSERT_VAL("mismatch", stepper__check(s, STEPPER_MAX_BRANCHES / 2));
			checked += s->exact;
		}
		ends[s->branches >= DEPTH ? RUNAHEAD_RUNNING : s->end]++;
	}

	pr_debug("%u branches agree; of %u bursts:\n", checked, bursts);
	for (int i = 0; i < RUNAHEAD_END_MAX; i++) {
		if (ends[i])
			pr_debug("%8u %s\n", ends[i], i ? runahead__end_name(i) : "full");
	}
	TEST_ASSERT_EQUAL("code that never changes was taken to have", s->voids, 0);
	TEST_ASSERT_VAL("too few full bursts", ends[RUNAHEAD_RUNNING] >= 0.99 * bursts);
	return TEST_OK;
}

/* Run the program for START_NSECS of CPU time, to get past its loading. */
static bool start_up(struct stepper *s)
{
	struct timespec used = {};
	clockid_t clock;

	if (clock_getcpuclockid(s->pid, &clock))
		return false;
	while (s->pid && !used.tv_sec && used.tv_nsec < START_NSECS) {
		stepper__run(s, 1000);
		clock_gettime(clock, &used);
	}
	return s->pid;
}

static int check_program(const char * const *argv)
{
	struct stepper s;
	int result = TEST_SKIP;

	if (stepper__init(&s, execute, argv) && start_up(&s))
		result = compare(&s);
	else if (!s.ra)
		result = TEST_FAIL;
	stepper__exit(&s);
	return result;
}

static int test__sqlite(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_program(sqlite);
}

static int test__python(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_program(python);
}

static int test__compiler(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check_program(compiler);
}

static struct test_case cases[] = {
	TEST_CASE_REASON("Run-ahead: sqlite3", sqlite,
			 "no sqlite3, or no ptrace"),
	TEST_CASE_REASON("Run-ahead: python3", python,
			 "no python3, or no ptrace"),
	TEST_CASE_REASON("Run-ahead: a compiler", compiler,
			 "no gcc, or no ptrace"),
	{ .name = NULL }
};

struct test_suite suite__runahead_programs = {
	.desc = "Branch stacks: run-ahead against single-stepping",
	.test_cases = cases,
};
