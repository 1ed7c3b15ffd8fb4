// SPDX-License-Identifier: GPL-2.0
/*
 * swbranch_changes HOW CALLS ROUNDS: run code that changes, for record_sw_changes.sh.
 *
 * choose() goes to one of its two arguments: to the first in version 0, and to the
 * second in version 1. Each version is called so that it goes to right(). A recorded
 * branch to wrong() means that the engine ran the previous version.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#define PAGE	getpagesize()
#define PAGES	1024

typedef void choose_fn(void (*first)(void), void (*second)(void));

#ifdef __aarch64__
/* br x0, and br x1 */
static const char versions[2][4] = { "\x00\x00\x1f\xd6", "\x20\x00\x1f\xd6" };
#else
/* jmp *%rdi, and jmp *%rsi */
static const char versions[2][2] = { "\xff\xe7", "\xff\xe6" };
#endif
#define SIZE	sizeof(versions[0])

static long calls, wrongs;

void choose(void (*first)(void), void (*second)(void))
{
	(VERSION ? second : first)();
}

static void right(void)
{
	asm volatile("");
}

static void wrong(void)
{
	wrongs++;
}

void run_0(choose_fn *fn)
{
	for (long i = 0; i < calls; i++)
		fn(right, wrong);
}

void run_1(choose_fn *fn)
{
	for (long i = 0; i < calls; i++)
		fn(wrong, right);
}

static void run(int version, void *fn)
{
	__builtin___clear_cache(fn, fn + SIZE);
	(version ? run_1 : run_0)(fn);
}

static void require(int condition)
{
	if (!condition)
		exit(1);
}

/* Copy as cp does, keeping the inode of @to. */
static void overwrite(const char *to, const char *from)
{
	int in = open(from, O_RDONLY), out = open(to, O_WRONLY | O_CREAT | O_TRUNC, 0755);

	require(sendfile(out, in, NULL, 1 << 30) > 0);
	close(in);
	close(out);
}

static void reload(int version)
{
	void *library;

	overwrite("library.so", version ? "library-1.so" : "library-0.so");
	library = dlopen("./library.so", RTLD_NOW);
	require(!!library);
	run(version, dlsym(library, "choose"));
	dlclose(library);
}

/* The engine stops keeping a page once it has changed, so each round uses another @offset. */
static void rewrite(const char *how, int fd, off_t offset)
{
	int is_jit = !strcmp(how, "jit"), prot = PROT_READ | PROT_EXEC;
	char *code;

	require(pwrite(fd, versions[0], SIZE, offset) == SIZE);
	code = mmap(NULL, PAGE, prot | (is_jit ? PROT_WRITE : 0), MAP_PRIVATE, fd, offset);
	run(0, code);

	if (!strcmp(how, "file")) {
		require(lseek(fd, offset, SEEK_SET) == offset);
		require(write(fd, versions[1], SIZE) == SIZE);
	} else if (!strcmp(how, "alias")) {
		char *alias = mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED, fd, offset);

		memcpy(alias, versions[1], SIZE);
		munmap(alias, PAGE);
	} else {
		require(is_jit || !mprotect(code, PAGE, PROT_READ | PROT_WRITE));
		memcpy(code, versions[1], SIZE);
		require(is_jit || !mprotect(code, PAGE, prot));
	}
	run(1, code);
	munmap(code, PAGE);
}

int main(int argc, char **argv)
{
	int fd = open("code", O_RDWR | O_CREAT, 0644);

	require(argc == 4);
	calls = atol(argv[2]);
	for (long round = 0; round < atol(argv[3]); round++) {
		if (!strcmp(argv[1], "exec"))
			run(VERSION, choose);
		else if (!strcmp(argv[1], "dlopen"))
			reload(round % 2);
		else
			rewrite(argv[1], fd, round % PAGES * PAGE);
	}
	return wrongs;
}
