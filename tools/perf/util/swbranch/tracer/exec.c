// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "exec.h"
#include "../task.h"
#include "util/symbol.h"

/* Is there a line in /proc/@tid/@file, ended by @delimiter, with both texts? */
static bool proc_file_has(pid_t tid, const char *file, int delimiter, const char *text,
			  const char *other)
{
	char path[64], *line = NULL;
	bool found = false;
	size_t size = 0;
	FILE *in;

	scnprintf(path, sizeof(path), "/proc/%d/%s", tid, file);
	in = fopen(path, "re");
	if (!in)
		return false;

	while (!found && getdelim(&line, &size, delimiter, in) > 0)
		found = strstr(line, text) && strstr(line, other);
	free(line);
	fclose(in);
	return found;
}

/* Do not read a file on FUSE: its server may be a thread that we have stopped. */
static bool is_on_fuse(pid_t tid, const struct statx *file)
{
	char device[32];

	scnprintf(device, sizeof(device), " 0:%u ", file->stx_dev_minor);
	return !file->stx_dev_major && proc_file_has(tid, "mountinfo", '\n', device, " - fuse");
}

static bool names_symbol(Elf_Data *strings, const char *name)
{
	return strings && strings->d_buf &&
	       memmem(strings->d_buf, strings->d_size, name, strlen(name) + 1);
}

static Elf_Data *strings_of(Elf *elf, GElf_Ehdr *header, const char *name)
{
	GElf_Shdr section;

	return elf_getdata(elf_section_by_name(elf, header, &section, name, NULL), NULL);
}

static enum visit_end judge_elf(Elf *elf)
{
	Elf_Data *strings;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return VISIT_COMPLETE;
	if (header.e_machine != ARCH_ELF_MACHINE)
		return VISIT_32BIT;

	/* A static program, or one with a sanitizer linked in, has the names only in .symtab. */
	strings = strings_of(elf, &header, ".dynstr");
	if (!strings || (names_symbol(strings, "ptrace") && !names_symbol(strings, "__asan_init")))
		strings = strings_of(elf, &header, ".strtab") ?: strings;

	/* LeakSanitizer attaches to the program's own threads as it exits. */
	return names_symbol(strings, "__lsan_init") || names_symbol(strings, "__asan_init") ?
	       VISIT_LEAK_CHECKER : VISIT_COMPLETE;
}

static enum visit_end judge_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	enum visit_end verdict;
	Elf *elf;

	if (fd < 0)
		return VISIT_COMPLETE;

	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ, NULL);
	verdict = judge_elf(elf);
	elf_end(elf);
	close(fd);
	return verdict;
}

static bool is_same_file(const struct statx *a, const struct statx *b)
{
	return a->stx_ino == b->stx_ino && a->stx_dev_major == b->stx_dev_major &&
	       a->stx_dev_minor == b->stx_dev_minor && a->stx_size == b->stx_size &&
	       !memcmp(&a->stx_ctime, &b->stx_ctime, sizeof(a->stx_ctime));
}

enum visit_end exec__judge(pid_t tid, u64 *inode)
{
	/* Searching a program's names takes milliseconds, so the verdicts are kept. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	static struct program {
		struct statx	file;
		enum visit_end	verdict;
	} known[64];
	struct program *program;
	enum visit_end verdict;
	struct statx file;
	char exe[64];

	scnprintf(exe, sizeof(exe), "/proc/%d/exe", tid);
	if (statx(AT_FDCWD, exe, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file))
		return VISIT_COMPLETE;
	*inode = file.stx_ino;

	pthread_mutex_lock(&lock);
	program = &known[file.stx_ino % ARRAY_SIZE(known)];
	if (!is_same_file(&program->file, &file)) {
		program->file = file;
		program->verdict = is_on_fuse(tid, &file) ? VISIT_COMPLETE : judge_file(exe);
	}
	verdict = program->verdict;
	pthread_mutex_unlock(&lock);

	if (verdict == VISIT_LEAK_CHECKER &&
	    proc_file_has(tid, "environ", '\0', "SAN_OPTIONS=", "detect_leaks=0"))
		return VISIT_COMPLETE;
	return verdict;
}

/* Would an exec of @path by @tid, which has our ids, raise its privilege? */
static bool raises_privilege(pid_t tid, const char *path)
{
	struct task_status status;
	struct statvfs fs;
	struct statx file;

	if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_BASIC_STATS, &file) ||
	    is_on_fuse(tid, &file))
		return false;
	if (!(file.stx_mode & S_ISUID && file.stx_uid != geteuid()) &&
	    !(file.stx_mode & S_ISGID && file.stx_gid != getegid()) &&
	    (!geteuid() || getxattr(path, "security.capability", NULL, 0) <= 0))
		return false;

	return !statvfs(path, &fs) && !(fs.f_flag & ST_NOSUID) && task__status(tid, &status) &&
	       !status.no_new_privs;
}

bool exec__lost_privilege(pid_t pid)
{
	char exe[64], byte;

	if (task__may_trace_all())
		return false;

	/* EACCES means that we cannot read the program's file, which may then be set-uid. */
	scnprintf(exe, sizeof(exe), "/proc/%d/exe", pid);
	return (readlink(exe, &byte, 1) < 0 && errno == EACCES) || raises_privilege(pid, exe);
}

static u64 peek(pid_t tid, u64 addr)
{
	return ptrace(PTRACE_PEEKDATA, tid, addr, NULL);
}

/* A path by which we reach the file whose name @tid has at @addr. */
static void read_path(pid_t tid, u64 addr, char *path, size_t size)
{
	char name[PATH_MAX] = "";

	for (size_t at = 0; at + 2 * sizeof(u64) < sizeof(name) && strlen(name) == at;
	     at += sizeof(u64)) {
		u64 word = peek(tid, addr + at);

		memcpy(name + at, &word, sizeof(word));
	}
	scnprintf(path, size, "/proc/%d/%s/%s", tid, name[0] == '/' ? "root" : "cwd", name);
}

enum visit_end exec__judge_call(pid_t tid, const struct syscall *call, char *name, size_t size)
{
	enum visit_end verdict = VISIT_COMPLETE;
	char path[PATH_MAX + 64];

	read_path(tid, call->args[0], path, sizeof(path));
	if (access(path, X_OK))
		return verdict;

	if (raises_privilege(tid, path))
		verdict = VISIT_PRIVILEGED;
	else if (access(path, R_OK))
		verdict = VISIT_DENIED;
	if (verdict != VISIT_COMPLETE)
		scnprintf(name, size, "%s", strrchr(path, '/') + 1);
	return verdict;
}

/* The address of the path given to execve(), from the auxiliary vector behind @envp. */
static u64 find_exec_path(pid_t pid, u64 envp)
{
	u64 auxv = envp;

	errno = 0;
	while (peek(pid, auxv) && !errno)
		auxv += sizeof(u64);

	for (auxv += sizeof(u64); peek(pid, auxv) != AT_NULL && !errno; auxv += 2 * sizeof(u64)) {
		if (peek(pid, auxv) == AT_EXECFN)
			return peek(pid, auxv + sizeof(u64));
	}
	return 0;
}

/* Does the path at @addr name @pid's executable? Not for a script, or after fexecve(). */
static bool path_is_of_exe(pid_t pid, u64 addr)
{
	char path[PATH_MAX + 64];
	struct stat named, exe;

	read_path(pid, addr, path, sizeof(path));
	if (stat(path, &named))
		return false;
	scnprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return !stat(path, &exe) && named.st_dev == exe.st_dev && named.st_ino == exe.st_ino;
}

bool exec__repeat(pid_t pid)
{
	struct arch_state state;
	u64 sp, argv, envp, path;

	if (!arch_state__fetch(&state, pid))
		return false;

	/* The new stack holds argc, argv, envp and the auxiliary vector. */
	sp = arch_regs__sp(&state.regs);
	argv = sp + sizeof(u64);
	envp = argv + (peek(pid, sp) + 1) * sizeof(u64);
	path = find_exec_path(pid, envp);
	return path && path_is_of_exe(pid, path) && arch_syscall__exec(pid, path, argv, envp);
}
