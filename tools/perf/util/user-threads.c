// SPDX-License-Identifier: GPL-2.0
/*
 * The threads that a user is running, found in /proc. It needs no BPF, and no
 * leave to record the whole system.
 */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <linux/zalloc.h>

#include "debug.h"
#include "user-threads.h"

/* A numeric @user needs no entry in the password file: a container's users have none. */
static bool find_uid(const char *user, uid_t *uid)
{
	const struct passwd *entry = getpwnam(user);
	unsigned long number;
	char *end;

	if (entry) {
		*uid = entry->pw_uid;
		return true;
	}
	number = strtoul(user, &end, 10);
	*uid = number;
	return *user && !*end && number < UINT_MAX;
}

/* Returns 0, EACCES if we may not trace the thread, or ENOENT if it runs no program. */
static int check_program(const char *folder)
{
	char path[PATH_MAX], byte;

	snprintf(path, sizeof(path), "%s/exe", folder);
	return readlink(path, &byte, 1) < 0 ? errno : 0;
}

/* Returns how many threads were left out for want of permission. */
static unsigned int print_threads(FILE *out, uid_t uid)
{
	unsigned int denied = 0;
	glob_t folders = {};

	glob("/proc/[0-9]*/task/[0-9]*", GLOB_NOSORT, NULL, &folders);
	for (size_t i = 0; i < folders.gl_pathc; i++) {
		const char *folder = folders.gl_pathv[i];
		struct stat st;
		int pid, tid, err;

		if (sscanf(folder, "/proc/%d/task/%d", &pid, &tid) != 2 || pid == getpid() ||
		    stat(folder, &st) || st.st_uid != uid)
			continue;

		err = check_program(folder);
		if (!err)
			fprintf(out, "%s%d", ftell(out) ? "," : "", tid);
		denied += err == EACCES;
	}
	globfree(&folders);
	return denied;
}

/**
 * user_threads__list - list a user's threads, as -t takes them
 * @user: a name or a number
 *
 * perf itself, kernel threads and those that we may not trace are left out.
 *
 * Return: a string to free, or NULL after telling the user why there is none.
 */
char *user_threads__list(const char *user)
{
	unsigned int denied;
	char *list = NULL;
	size_t size;
	uid_t uid;
	FILE *out;

	if (!find_uid(user, &uid)) {
		pr_err("Invalid User: %s\n", user);
		return NULL;
	}

	out = open_memstream(&list, &size);
	if (!out) {
		pr_err("Cannot list the threads of user %s: %m\n", user);
		return NULL;
	}
	denied = print_threads(out, uid);
	fclose(out);

	if (denied)
		pr_warning("%u of user %s's threads are left out: tracing them needs CAP_SYS_PTRACE.\n",
			   denied, user);
	else if (!size)
		pr_err("User %s has no running process to record.\n", user);
	if (!size)
		zfree(&list);
	return list;
}
