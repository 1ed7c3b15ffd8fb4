// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that the engine must not read, write or wait for.
 */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <linux/userfaultfd.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "util/swbranch/memory/shadow.h"
#include "scenario.h"
#include "tests/tests.h"

#ifndef __NR_userfaultfd
/* x86's header under tools/ lists only a few calls. */
#define __NR_userfaultfd 323
#endif

SNIPPET(load_word, ASM_LOAD_WORD);
SNIPPET(store_word, ASM_STORE_WORD);
/* No branch follows the store, so the child is never stepped that far: only the engine runs it. */
SNIPPET(store_and_halt, ASM_STORE_AND_HALT);
SNIPPET(touch_pages, ASM_TOUCH_4K);
SNIPPET(go_back, "ret");

static bool is_present(const void *addr)
{
	int fd = open("/proc/self/pagemap", O_RDONLY);
	u64 entry;

	REQUIRE(pread(fd, &entry, sizeof(entry), (size_t)addr / PAGE * sizeof(entry)) > 0);
	close(fd);
	return entry >> 63;
}

static void protections(void)
{
	u64 *word = scenario__map(NULL, 2 * PAGE, PROT_RW, MAP_SHARED | MAP_POPULATE, -1);

	EXPECT_END(store_and_halt, word, INSTRUCTION);
	REQUIRE(*word == 0);
	EXPECT_RETURN(store_word, word);
	REQUIRE(*word == 1);

	scenario__forbid((u8 *)word + PAGE);
	EXPECT_RETURN(load_word, (u8 *)word + PAGE - 8);
	EXPECT_END(load_word, (u8 *)word + PAGE - 7, MEMORY);
	EXPECT_END(word, NULL, MEMORY);

	word = scenario__map(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_POPULATE,
			     scenario__file("data", 4));
	EXPECT_RETURN(load_word, word);
	EXPECT_END(store_word, word, MEMORY);
	EXPECT_RETURN(load_word, word);
}

static int test__protections(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(protections);
}

static void absent_pages(void)
{
	u8 *page = scenario__map(NULL, PAGE, PROT_READ, MAP_PRIVATE, scenario__file("data", 4));
	u8 *code = scenario__map(NULL, 4 * PAGE, PROT_RWX, MAP_PRIVATE, -1), *at = code;

	/* A local file's page, which the thread is about to fault in. */
	REQUIRE(!is_present(page));
	EXPECT_RETURN(load_word, page);

	EXPECT_RETURN(load_word, scenario__map(NULL, PAGE, PROT_RW, MAP_PRIVATE, -1));

	/* Touch more pages than a burst has room for. */
	for (int i = 0; i < RA_MAX_PAGES; i++)
		at = mempcpy(at, touch_pages, touch_pages_size);
	at = mempcpy(at, go_back, go_back_size);
	__builtin___clear_cache((char *)code, (char *)at);
	page = scenario__map(NULL, RA_MAX_PAGES * RA_PAGE_SIZE, PROT_RW, MAP_PRIVATE | MAP_POPULATE,
			     -1);
	EXPECT_END(code, page, MEMORY);
}

static int test__absent(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(absent_pages);
}

/* Nobody answers this userfaultfd, so a read that waits for it waits for ever. */
static void strand(int uffd, int flags)
{
	u8 *pages = scenario__map(NULL, 2 * PAGE, PROT_RW, flags, -1);
	struct uffdio_register range = {
		.range = { (size_t)pages, 2 * PAGE },
		.mode = UFFDIO_REGISTER_MODE_MISSING,
	};

	pages[0] = 1;
	REQUIRE(!ioctl(uffd, UFFDIO_REGISTER, &range));
	EXPECT_RETURN(load_word, pages);
	EXPECT_END(load_word, pages + PAGE, MEMORY);

	/* Remove the page that the engine has already seen present. */
	REQUIRE(!madvise(pages, PAGE, flags == MAP_SHARED ? MADV_REMOVE : MADV_DONTNEED));
	EXPECT_END(load_word, pages, MEMORY);
	EXPECT_END(store_word, pages, MEMORY);
}

static void unanswered_faults(void)
{
	struct uffdio_api api = { .api = UFFD_API };
	int uffd = syscall(__NR_userfaultfd, 0);

	/* Prefer a privileged userfaultfd: a user-mode-only one cannot block the kernel's reads. */
	if (uffd < 0)
		uffd = syscall(__NR_userfaultfd, UFFD_USER_MODE_ONLY);
	if (uffd < 0)
		scenario__finish(TEST_SKIP, __LINE__);
	REQUIRE(!ioctl(uffd, UFFDIO_API, &api));
	strand(uffd, MAP_PRIVATE);
	strand(uffd, MAP_SHARED);
}

static int test__userfaultfd(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(unanswered_faults);
}

/* A driver's mapping that needs no hardware: the ring buffer of an event. */
static void devices(void)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_DUMMY,
		.exclude_kernel = 1,
	};
	int fd = syscall(__NR_perf_event_open, &attr, 0, -1, -1, 0);
	u8 *page = scenario__map(NULL, PAGE, PROT_RW, MAP_PRIVATE | MAP_POPULATE, -1);

	if (fd < 0)
		scenario__finish(TEST_SKIP, __LINE__);

	/* Map the ring buffer over ordinary memory that the engine has already read. */
	EXPECT_RETURN(load_word, page);
	scenario__map(page, PAGE, PROT_READ, MAP_SHARED, fd);
	READ_ONCE(*page);
	EXPECT_END(load_word, page, MEMORY);
}

static int test__devices(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(devices);
}

static struct test_case cases[] = {
	TEST_CASE("Run-ahead: writes and protections", protections),
	TEST_CASE("Run-ahead: absent pages", absent),
	TEST_CASE_REASON("Run-ahead: an unanswered userfaultfd", userfaultfd,
			 "no userfaultfd"),
	TEST_CASE_REASON("Run-ahead: a driver's mapping", devices,
			 "no perf events"),
	{ .name = NULL }
};

struct test_suite suite__runahead_memory = {
	.desc = "Branch stacks: run-ahead on awkward memory",
	.test_cases = cases,
};
