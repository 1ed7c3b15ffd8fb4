// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <string.h>
#include <sys/ptrace.h>
#include <linux/kernel.h>

#include "admit.h"
#include "exec.h"
#include "guard.h"
#include "timer.h"

/* A thread's tracer is a debugger unless it is a branch tracer, ours or another recording's. */
static bool is_debugger(pid_t tracer)
{
	struct task_status status;

	return task__status(tracer, &status) && strcmp(status.name, TRACER_NAME);
}

static enum visit_end judge_thread(struct admission *admission, pid_t tid, bool wide,
				   struct visit_report *report)
{
	const struct task_status *status = &admission->status;
	bool is_claimed;

	if (wide && status->pid == 1)
		return VISIT_INIT;
	if (wide && task__is_real_time(tid))
		return VISIT_REAL_TIME;
	if (!strcmp(status->name, TRACER_NAME) || !strcmp(status->name, ENGINE_NAME))
		return VISIT_BUSY;
	if (status->tracer) {
		report->error = status->tracer;
		return is_debugger(status->tracer) ? VISIT_DEBUGGED : VISIT_BUSY;
	}
	is_claimed = claim__make(&admission->claim, tid, status, report->invitation.forked);
	if (status->threads > MAX_GUARDS && admission->claim.is_parent)
		return VISIT_CROWDED;
	if (timer__would_discard_sigcont(status))
		return status->blocked & SIGNAL_BIT(SIGCONT) ? VISIT_SIGCONT : VISIT_SIGNAL;
	if (!is_claimed ||
	    (admission->claim.is_parent && !parent__await_siblings(status->pid, tid)))
		return VISIT_BUSY;
	if (admission->claim.needs_guards && !tracee__await_return(tid))
		return VISIT_BUSY;
	return VISIT_COMPLETE;
}

static enum visit_end start_engine(struct admission *admission,
				   const struct swbranch_config *config,
				   struct visit_report *report)
{
	pid_t tid = report->invitation.tid;
	struct engine *engine;

	admission->key = engine_key__of(tid, &admission->status);
	engine = engine__take(admission->key, tid, config);
	if (!engine) {
		report->error = errno;
		return errno == ETIMEDOUT ? VISIT_BUSY : VISIT_NO_ENGINE;
	}
	engine__put(engine);
	return VISIT_COMPLETE;
}

enum visit_end admit(struct admission *admission, const struct swbranch_config *config,
		     struct visit_report *report, bool is_ours)
{
	const struct invitation *invitation = &report->invitation;
	struct task_status *status = &admission->status;
	pid_t tid = invitation->tid;
	enum visit_end end;
	u64 inode = 0;
	int err;

	/* Open the files first, so that they cannot be of a later exec than the status is. */
	err = ra_target__open(&admission->target, tid);
	if (!task__status(tid, status) || status->pid != invitation->pid)
		return VISIT_EXITED;
	scnprintf(report->name, sizeof(report->name), "%s", status->name);

	end = is_ours ? VISIT_COMPLETE : judge_thread(admission, tid, config->wide, report);
	if (end != VISIT_COMPLETE)
		return end;

	/* Test for a seccomp filter on ptrace(): without one, this fails with ESRCH. */
	if (!err && invitation->kind == INVITE_PROBE && ptrace(PTRACE_CONT, tid, NULL, NULL) &&
	    errno != ESRCH)
		err = -errno;
	if (err) {
		report->error = -err;
		return err == -ENOENT || err == -ESRCH ? VISIT_EXITED : VISIT_DENIED;
	}

	/* Before its exec, a command is still a copy of perf. */
	if (invitation->kind != INVITE_EXEC || is_ours)
		end = exec__judge(tid, &inode);
	admission->target.id = inode << 32 | status->pid;
	return end ?: start_engine(admission, config, report);
}
