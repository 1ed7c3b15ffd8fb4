// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>
#include <linux/kernel.h>
#include <linux/time64.h>

#include "launch.h"
#include "summary.h"
#include "task.h"
#include "util/debug.h"
#include "util/strlist.h"

/* Do not warn of bursts that were cut short if there are fewer than this. */
#define FEW_BURSTS	3

/**
 * struct end_text - the words for an &enum visit_end
 * @name: as a reason or, from VISIT_INIT on, after a count
 * @notice: why such a program is not sampled, and the way out
 */
struct end_text {
	const char	*name;
	const char	*notice;
};

static const struct end_text texts[VISIT_END_MAX] = {
	[VISIT_SLEPT]		= { "thread that slept for long", NULL },
	[VISIT_SIGNAL]		= { "signal", NULL },
	[VISIT_EXITED]		= { "exit or exec", NULL },
	[VISIT_QUIT]		= { "end of the recording", NULL },
	[VISIT_BUSY]		= { "another visit was in the way", NULL },
	[VISIT_ENGINE_FAILED]	= { "engine that died or hung", NULL },
	[VISIT_VOID]		= { "code that changed or was unloaded", NULL },
	[VISIT_INIT]		= { "init", NULL },
	[VISIT_REAL_TIME]	= { "real-time", NULL },
	[VISIT_DEBUGGED]	= { "being debugged", "another process traces it" },
	[VISIT_DENIED]		= { "not ours to trace", NULL },
	[VISIT_32BIT]		= { "32-bit",
		"it is a 32-bit program, and only 64-bit code can be run ahead"
	},
	[VISIT_LEAK_CHECKER]	= { "with LeakSanitizer",
		"LeakSanitizer fails under a tracer. Set LSAN_OPTIONS=detect_leaks=0 to sample it"
	},
	[VISIT_PRIVILEGED]	= { "set-uid",
		"it is set-uid, set-gid or has capabilities, and the kernel ends a recording at such an exec. To sample it, use -p or -G as root"
	},
	[VISIT_SIGCONT]		= { "with SIGCONT blocked",
		"it keeps a SIGCONT blocked, which sampling would discard"
	},
	[VISIT_CROWDED]		= { "with a child and many threads",
		"this thread has a child and over 63 siblings, one of which could get EINTR from an ignored SIGCHLD. The others are sampled"
	},
	[VISIT_NO_TIMER]	= { "with no timer", NULL },
	[VISIT_NO_ENGINE]	= { "with no engine", NULL },
};

static const char *end_name(int end)
{
	return end < RUNAHEAD_END_MAX ? runahead__end_name(end) : texts[end].name;
}

static bool explain_yama(char *text, size_t size)
{
	int scope = yama__scope();

	if (scope >= 3)
		scnprintf(text, size,
			  "kernel.yama.ptrace_scope is 3, which forbids ptrace until the next boot. Boot with it at 2 or less");
	else if (scope && !task__may_trace_all())
		scnprintf(text, size,
			  "kernel.yama.ptrace_scope is %d. Record %s, or run: sudo sysctl kernel.yama.ptrace_scope=0",
			  scope, geteuid() ? "as root" : "with CAP_SYS_PTRACE");
	else
		return false;
	return true;
}

static void explain_denial(const struct visit_report *report, char *text, size_t size)
{
	struct task_status status;
	bool is_foreign = task__status(report->invitation.tid, &status) && status.uid != getuid();

	/* At scope 1, a command and its children are within the tracer's reach. */
	if ((yama__scope() > 1 || report->invitation.kind == INVITE_PROBE) &&
	    explain_yama(text, size))
		return;

	if (task__may_trace_all())
		scnprintf(text, size, "%s. A seccomp filter or a security module forbids ptrace",
			  strerror(report->error));
	else if (!geteuid())
		scnprintf(text, size,
			  "root needs CAP_SYS_PTRACE for a process that has another owner or has changed its ids. In a container, use --cap-add SYS_PTRACE");
	else if (is_foreign)
		scnprintf(text, size, "it has another owner. Record as that user, or as root");
	else
		scnprintf(text, size,
			  "it is not dumpable, you cannot read its file, or a seccomp filter forbids ptrace. Record as root (in a container, with CAP_SYS_PTRACE)");
}

/* Why the thread of @report is not sampled. Returns false if that needs no notice. */
static bool explain(const struct visit_report *report, char *text, size_t size)
{
	if (report->end == VISIT_DENIED)
		explain_denial(report, text, size);
	else if (report->end == VISIT_NO_TIMER)
		scnprintf(text, size, "its timer cannot be set: %s%s", strerror(report->error),
			  report->error == EPERM ?
				". Another user's process needs CAP_SETUID" : "");
	else if (report->end == VISIT_NO_ENGINE)
		scnprintf(text, size,
			  "the engine, which needs executable memory and a seccomp filter, cannot start: %s",
			  strerror(report->error));
	else if (texts[report->end].notice)
		scnprintf(text, size, "%s", texts[report->end].notice);
	else
		return false;
	return true;
}

bool summary__refuses(const struct visit_report *report)
{
	struct task_status debugger = { .name = "unknown" };
	char why[256];

	if (report->end == VISIT_DEBUGGED) {
		/* report->error is the debugger's thread id: look up its process and name. */
		task__status(report->error, &debugger);
		scnprintf(why, sizeof(why),
			  "it is already traced, by process %d (%s). Detach that first",
			  debugger.pid, debugger.name);
	} else if (report->end == VISIT_DENIED || report->end == VISIT_NO_ENGINE) {
		explain(report, why, sizeof(why));
	} else {
		return false;
	}

	pr_err("The software branch source %s process %d: %s.\n",
	       report->end == VISIT_NO_ENGINE ?
			"cannot sample" : "needs ptrace, and cannot attach to",
	       report->invitation.pid, why);
	return true;
}

bool summary__yama_refuses(void)
{
	char why[256];

	if (!explain_yama(why, sizeof(why)))
		return false;
	pr_err("The software branch source needs ptrace: %s.\n", why);
	return true;
}

void summary__init(struct summary *summary, bool wide)
{
	*summary = (struct summary) { .wide = wide, .told = strlist__new(NULL, NULL) };
	idmap__init(&summary->counted);
}

void summary__exit(struct summary *summary)
{
	hashmap__clear(&summary->counted);
	strlist__delete(summary->told);
}

/* Count a thread that was left alone. Warn once per reason and, unless wide, per program. */
static void note_left_alone(struct summary *summary, const struct visit_report *report)
{
	bool is_one_thread = report->end == VISIT_REAL_TIME || report->end == VISIT_CROWDED;
	pid_t id = is_one_thread ? report->invitation.tid : report->invitation.pid;
	long seen = idmap__get(&summary->counted, id);
	char key[32], why[256];

	if (seen & 1L << report->end)
		return;
	idmap__set(&summary->counted, id, seen | 1L << report->end);
	summary->left_alone[report->end]++;

	scnprintf(key, sizeof(key), "%d %s", report->end, summary->wide ? "" : report->name);
	if (summary->told && strlist__add(summary->told, key) != -EEXIST &&
	    explain(report, why, sizeof(why)))
		pr_warning("Software branch source: '%s' is not sampled: %s.\n", report->name, why);
}

static void note_refusal(struct summary *summary, u32 insn)
{
	for (int i = 0; i < MAX_REFUSALS; i++) {
		if (summary->refusals[i].bursts && summary->refusals[i].insn != insn)
			continue;
		summary->refusals[i].insn = insn;
		summary->refusals[i].bursts++;
		return;
	}
}

void summary__add(struct summary *summary, const struct visit_report *report)
{
	if (report->end == VISIT_LOST_PRIVILEGE) {
		pr_warning("Software branch source: process %d did an exec during a visit. If that program is set-uid or set-gid, it has lost that privilege. Record with CAP_SYS_PTRACE to rule this out.\n",
			   report->invitation.pid);
		return;
	}

	if (report->has_burst)
		summary->bursts[report->end]++;
	else if (report->end != VISIT_COMPLETE)
		summary->empty[report->end]++;
	if (report->end >= VISIT_INIT)
		note_left_alone(summary, report);
	if (report->refused)
		note_refusal(summary, report->refused);

	summary->entries += report->entries;
	summary->work += report->done.work;
	summary->calls += report->calls;
	summary->cpu_ns += report->cpu_ns;
	summary->lost += report->lost;
}

static bool any_end(int end __maybe_unused)
{
	return true;
}

static bool is_early(int end)
{
	return end != VISIT_COMPLETE;
}

/* Does @end hide what the thread did next? After an exit there is nothing to see. */
static bool is_cut_short(int end)
{
	return is_early(end) && end != RUNAHEAD_END_LIMIT && end != VISIT_EXITED &&
	       end != VISIT_QUIT;
}

/* Sum the @counts of the ends that are @wanted. Sets @commonest to the end with the most. */
static u64 add_up(const u64 *counts, bool (*wanted)(int end), int *commonest)
{
	u64 sum = 0;

	for (int end = 0; end < VISIT_END_MAX; end++) {
		if (!wanted(end))
			continue;
		if (!sum || counts[end] > counts[*commonest])
			*commonest = end;
		sum += counts[end];
	}
	return sum;
}

static void print_left_alone(const struct summary *summary)
{
	char text[256];
	size_t at = 0;

	for (int end = VISIT_INIT; end < VISIT_END_MAX; end++) {
		if (summary->left_alone[end])
			at += scnprintf(text + at, sizeof(text) - at, "%s%" PRIu64 " %s",
					at ? ", " : "", summary->left_alone[end], end_name(end));
	}
	if (at)
		pr_info("[ perf record: Software source: left alone: %s ]\n", text);
}

static void print_details(const struct summary *summary)
{
	for (int end = 0; end < VISIT_END_MAX; end++) {
		if (is_early(end) && summary->bursts[end])
			pr_debug("  %" PRIu64 " ended early: %s\n", summary->bursts[end],
				 end_name(end));
	}
	for (int i = 0; i < MAX_REFUSALS && summary->refusals[i].bursts; i++)
		pr_debug("  %" PRIu64 " ended at instruction 0x%08x\n", summary->refusals[i].bursts,
			 summary->refusals[i].insn);
	for (int end = 0; end < VISIT_END_MAX; end++) {
		if (summary->empty[end])
			pr_debug("  %" PRIu64 " visits had no burst: %s\n", summary->empty[end],
				 end_name(end));
	}
	pr_debug("  %llu instructions run ahead in %.1f ms, across %llu system calls\n",
		 (unsigned long long)summary->work, summary->cpu_ns / 1e6,
		 (unsigned long long)summary->calls);
}

static void explain_nothing(const struct summary *summary, u64 sampled_ns)
{
	int end = 0;

	pr_warning("No branches were recorded: ");
	if (add_up(summary->bursts, any_end, &end) && is_cut_short(end))
		pr_warning("the bursts were cut short (%s).\n", end_name(end));
	else if (add_up(summary->bursts, any_end, &end))
		pr_warning("none that the bursts met passed the filter. Widen -j, or record for longer.\n");
	else if (add_up(summary->left_alone, any_end, &end))
		pr_warning("the threads that ran were left alone (%s).\n", end_name(end));
	else if (add_up(summary->empty, any_end, &end))
		pr_warning("no thread could be stopped in user mode (%s). Record for longer, or under more load.\n",
			   end_name(end));
	else
		pr_warning("the threads ran for only about %llu ms in user mode. Record for longer, or under more load.\n",
			   (unsigned long long)(sampled_ns / NSEC_PER_MSEC));
}

void summary__print(const struct summary *summary, u64 sampled_ns)
{
	int end = 0;
	u64 bursts = add_up(summary->bursts, any_end, &end);
	u64 cut = add_up(summary->bursts, is_cut_short, &end);

	pr_info("[ perf record: Software source: %" PRIu64 " branches in %" PRIu64
		" bursts, %" PRIu64 " ended early ]\n",
		summary->entries, bursts, bursts - summary->bursts[VISIT_COMPLETE]);
	print_details(summary);
	print_left_alone(summary);

	if (!summary->entries)
		explain_nothing(summary, sampled_ns);
	else if (cut >= FEW_BURSTS && cut * 10 > bursts)
		pr_warning("Warning: %llu%% of the bursts were cut short, most often by: %s. The code that comes just after is counted too little.\n",
			   (unsigned long long)(cut * 100 / bursts), end_name(end));
	if (summary->lost)
		pr_warning("%llu samples were lost, because the output could not keep up: lower -F.\n",
			   (unsigned long long)summary->lost);
}
