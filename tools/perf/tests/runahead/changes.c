// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>

#include "changes.h"

SNIPPET(jumper, ASM_JUMPER);

int jumper_file(u8 distance)
{
	int fd = scenario__file(jumper, jumper_size);

	REQUIRE(pwrite(fd, &distance, 1, DISTANCE) == 1);
	return fd;
}

static u8 *load(void *addr, int fd)
{
	return scenario__map(addr, PAGE, PROT_RX, MAP_PRIVATE | MAP_POPULATE, fd);
}

/* Call twice: the second burst may use the engine's kept copy of the page. */
void call_twice(const u8 *code)
{
	__builtin___clear_cache((char *)code, (char *)code + jumper_size);
	EXPECT_RETURN(code, NULL);
	EXPECT_RETURN(code, NULL);
}

/* The engine stops keeping a page once it has changed, so each case needs a new file. */
static int load_anew(u8 *code)
{
	int fd = jumper_file(0);

	call_twice(load(code, fd));
	return fd;
}

static void patch(u8 *code, u8 distance)
{
	REQUIRE(!mprotect(code, PAGE, PROT_RW));
	code[DISTANCE] = distance;
	REQUIRE(!mprotect(code, PAGE, PROT_RX));
}

SNIPPET(jump_by_constant, ASM_JUMP_BY_CONSTANT);

static void rewritten_between_bursts(void)
{
	u8 *code = scenario__map(NULL, PAGE, PROT_RWX, MAP_PRIVATE, -1), *alias;
	int fd, mem = open("/proc/self/mem", O_WRONLY);

	memcpy(code, jumper, jumper_size);
	call_twice(code);
	code[DISTANCE] = 1;
	call_twice(code);

	/* The file changes under its mapping: by a write, then through a shared mapping. */
	REQUIRE(pwrite(load_anew(code), "\2", 1, DISTANCE) == 1);
	call_twice(code);
	alias = scenario__map(NULL, PAGE, PROT_RW, MAP_SHARED, load_anew(code));
	alias[DISTANCE] = 1;
	call_twice(code);

	/* Hot patching, after which the mapping looks as it did. Then the patch is dropped. */
	load_anew(code);
	patch(code, 3);
	call_twice(code);
	REQUIRE(!madvise(code, PAGE, MADV_DONTNEED) && !READ_ONCE(code[DISTANCE]));
	call_twice(code);

	/* Patch through /proc/self/mem, as a debugger does, if the kernel allows it. */
	load_anew(code);
	if (pwrite(mem, "\1", 1, (size_t)code + DISTANCE) == 1)
		call_twice(code);

	/* The engine also keeps pages of read-only data. */
	fd = jumper_file(0);
	scenario__map(code, PAGE, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd);
	EXPECT_RETURN(jump_by_constant, code);
	REQUIRE(pwrite(fd, "\1", 1, DISTANCE) == 1);
	EXPECT_RETURN(jump_by_constant, code);
}

int test__rewritten(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(rewritten_between_bursts);
}

static void unloaded(void)
{
	int fd = jumper_file(0);
	u8 *code = load(NULL, fd);

	call_twice(code);
	REQUIRE(!munmap(code, PAGE));
	EXPECT_END(code, NULL, MEMORY);

	load(code, jumper_file(1));
	call_twice(code);
	load(code, fd);
	call_twice(code);

	REQUIRE(!ftruncate(fd, 0));
	EXPECT_END(code, NULL, MEMORY);

	load(code, jumper_file(2));
	call_twice(code);
	scenario__forbid(code);
	EXPECT_END(code, NULL, MEMORY);
}

int test__unloaded(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return scenario__run(unloaded);
}
