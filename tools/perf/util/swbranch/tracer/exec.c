// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/user.h>
#include <sys/xattr.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "exec.h"
#include "task.h"
#include "util/debug.h"
#include "util/strlist.h"
#include "util/symbol.h"

static bool proc_file_has(pid_t pid, const char *file, const char *text)
{
	char path[64], *content = NULL;
	bool found = false;
	size_t size = 0;
	FILE *in;

	scnprintf(path, sizeof(path), "/proc/%d/%s", pid, file);
	in = fopen(path, "re");
	if (!in)
		return false;

	while (!found && getdelim(&content, &size, '\0', in) > 0)
		found = strstr(content, text);
	free(content);
	fclose(in);
	return found;
}

/* Should this exec have raised the process's privilege, and did it not? */
static bool lost_privilege(pid_t pid, const char *exe)
{
	struct statvfs fs;
	struct stat file;

	/* Root's tracees keep what they gain. */
	if (!geteuid() || stat(exe, &file))
		return false;
	if (!((file.st_mode & S_ISUID) && file.st_uid != geteuid()) &&
	    !((file.st_mode & S_ISGID) && file.st_gid != getegid()) &&
	    getxattr(exe, "security.capability", NULL, 0) <= 0)
		return false;

	return !statvfs(exe, &fs) && !(fs.f_flag & ST_NOSUID) &&
	       !proc_file_has(pid, "status", "NoNewPrivs:\t1");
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

/* Its server may be one of the threads that are waiting for us. */
static bool is_on_fuse(pid_t pid, const char *exe)
{
	struct statx file;
	char device[32], path[64], *line = NULL;
	bool found = false;
	size_t size;
	FILE *mounts;

	if (statx(AT_FDCWD, exe, AT_STATX_DONT_SYNC, 0, &file) || file.stx_dev_major)
		return false;

	scnprintf(device, sizeof(device), " 0:%u ", file.stx_dev_minor);
	scnprintf(path, sizeof(path), "/proc/%d/mountinfo", pid);
	mounts = fopen(path, "re");
	if (!mounts)
		return false;
	while (!found && getline(&line, &size, mounts) > 0)
		found = strstr(line, device) && strstr(line, " - fuse");
	free(line);
	fclose(mounts);
	return found;
}

/* What a program's file says of it. */
struct program {
	struct stat	file;
	bool		is_32bit;
	bool		checks_leaks;
	bool		traces;
};

static void read_program(struct program *program, Elf *elf)
{
	Elf_Data *strings;
	GElf_Ehdr header;

	if (!gelf_getehdr(elf, &header))
		return;
	program->is_32bit = header.e_machine != EM_X86_64;

	/* A static program, or one with a sanitizer linked in, tells only in its full table. */
	strings = strings_of(elf, &header, ".dynstr");
	if (!strings || (names_symbol(strings, "ptrace") && !names_symbol(strings, "__asan_init")))
		strings = strings_of(elf, &header, ".strtab") ?: strings;

	program->checks_leaks = names_symbol(strings, "__lsan_init") ||
				names_symbol(strings, "__asan_init");
	program->traces = names_symbol(strings, "ptrace");
}

/* A build runs the same compiler again and again, and its names take milliseconds to search. */
static const struct program *find_program(int fd)
{
	static struct program known[64];
	struct program *program;
	struct stat file = {};
	Elf *elf;

	fstat(fd, &file);
	program = &known[file.st_ino % ARRAY_SIZE(known)];
	if (program->file.st_ino == file.st_ino && program->file.st_dev == file.st_dev &&
	    program->file.st_size == file.st_size &&
	    !memcmp(&program->file.st_ctim, &file.st_ctim, sizeof(file.st_ctim)))
		return program;

	*program = (struct program) { .file = file };
	elf = elf_begin(fd, ELF_C_READ, NULL);
	read_program(program, elf);
	elf_end(elf);
	return program;
}

/**
 * exec__judge - look at the program that a process runs
 * @pid: the process
 *
 * Return: what to do with it.
 */
enum exec_verdict exec__judge(pid_t pid)
{
	const struct program *program;
	char exe[64];
	int fd;

	scnprintf(exe, sizeof(exe), "/proc/%d/exe", pid);
	if (is_on_fuse(pid, exe))
		return EXEC_SAMPLE;
	if (lost_privilege(pid, exe))
		return EXEC_PRIVILEGED;

	fd = open(exe, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return errno == EACCES ? EXEC_UNREADABLE : EXEC_SAMPLE;
	program = find_program(fd);
	close(fd);

	if (program->is_32bit)
		return EXEC_32BIT;
	if (program->checks_leaks && !proc_file_has(pid, "environ", "detect_leaks=0"))
		return EXEC_LEAK_CHECKER;
	return program->traces ? EXEC_TRACES_CHILDREN : EXEC_SAMPLE;
}

/**
 * exec__tell - say what is not being sampled, and why, once for each program
 * @pid: the process
 * @verdict: from exec__judge()
 */
void exec__tell(pid_t pid, enum exec_verdict verdict)
{
	static const char * const reasons[] = {
		[EXEC_32BIT] =
		"is not sampled: it is a 32-bit program, and only 64-bit code can be run ahead",
		[EXEC_TRACES_CHILDREN] =
		"uses ptrace itself, so the processes that it starts are left alone, unsampled",
		[EXEC_LEAK_CHECKER] =
		"is not sampled: LeakSanitizer fails under a tracer. Set LSAN_OPTIONS=detect_leaks=0 to sample it",
		[EXEC_UNREADABLE] =
		"is not sampled: you cannot read its file. If it is set-uid or set-gid, it has lost that privilege. Record as root to sample it",
		[EXEC_PRIVILEGED] =
		"is not sampled: it is set-uid, set-gid or has capabilities, which it would lose under a tracer. Record as root to sample it",
	};
	static struct strlist *told;
	struct task_status status;

	if (verdict == EXEC_SAMPLE || task_status__read(pid, &status))
		return;

	told = told ?: strlist__new(NULL, NULL);
	if (!told || strlist__add(told, status.name) != -EEXIST)
		pr_warning("Software branch source: '%s' %s.\n", status.name, reasons[verdict]);
}

static u64 peek(pid_t pid, u64 addr)
{
	return ptrace(PTRACE_PEEKDATA, pid, addr, NULL);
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

/* It is not for a script's interpreter, nor after fexecve(). */
static bool path_is_of_exe(pid_t pid, u64 path_addr)
{
	char name[PATH_MAX] = "", path[PATH_MAX + 64];
	struct stat named, exe;

	for (size_t at = 0; at + 2 * sizeof(u64) < sizeof(name) && strlen(name) == at;
	     at += sizeof(u64)) {
		u64 word = peek(pid, path_addr + at);

		memcpy(name + at, &word, sizeof(word));
	}

	scnprintf(path, sizeof(path), "/proc/%d/%s/%s", pid, name[0] == '/' ? "root" : "cwd", name);
	if (stat(path, &named))
		return false;
	scnprintf(path, sizeof(path), "/proc/%d/exe", pid);
	return !stat(path, &exe) && named.st_dev == exe.st_dev && named.st_ino == exe.st_ino;
}

/**
 * exec__repeat - have a process do its exec again, once it is detached
 * @pid: the process, stopped at PTRACE_EVENT_EXEC
 *
 * That is how it gets the privilege that the traced exec withheld. This is the
 * only write to a program's memory, and is to an image that has not run and is
 * about to be replaced.
 *
 * Return: 0, or -1 if the process is left as it was.
 */
int exec__repeat(pid_t pid)
{
	static const union {
		u8	bytes[24];
		u64	words[3];
	} code = { {
		0xb8, 59, 0, 0, 0,	/* mov $SYS_execve, %eax */
		0x0f, 0x05,		/* syscall */
		0xbf, 126, 0, 0, 0,	/* mov $126, %edi */
		0xb8, 231, 0, 0, 0,	/* mov $SYS_exit_group, %eax */
		0x0f, 0x05,		/* syscall */
	} };
	struct user_regs_struct regs;

	if (ptrace(PTRACE_GETREGS, pid, NULL, &regs) || regs.cs != USER_CS_64)
		return -1;

	/* The new stack holds argc, argv, envp and the auxiliary vector. */
	regs.rsi = regs.rsp + sizeof(u64);
	regs.rdx = regs.rsi + (peek(pid, regs.rsp) + 1) * sizeof(u64);
	regs.rdi = find_exec_path(pid, regs.rdx);
	if (!regs.rdi || !path_is_of_exe(pid, regs.rdi))
		return -1;

	/* Within the entry point's page: if the first write succeeds, all do. */
	regs.rip &= PAGE_MASK;
	for (size_t i = 0; i < ARRAY_SIZE(code.words); i++) {
		if (ptrace(PTRACE_POKETEXT, pid, regs.rip + i * sizeof(u64), code.words[i]))
			return -1;
	}
	return ptrace(PTRACE_SETREGS, pid, NULL, &regs);
}
