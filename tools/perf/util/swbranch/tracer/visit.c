// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <linux/kernel.h>
#include <linux/string.h>

#include "admit.h"
#include "alarm.h"
#include "calls.h"
#include "delay.h"
#include "exec.h"
#include "party.h"
#include "recall.h"
#include "restart.h"
#include "sample.h"
#include "visit.h"

/* The timer's delay for a thread that may not live long, or that has to stop soon. */
#define NEWBORN_DELAY	(20 * NSEC_PER_USEC)

/* At first, an urgent visit looks this often for a sleep that a signal would fail. */
#define URGENT_LOOK	(200 * NSEC_PER_USEC)

/* Visits stand for less than this only at the start of a recording. */
#define SETTLED_PERIOD	(5 * NSEC_PER_MSEC)

/* The age at which a visit gives up on a thread that is asleep, and on one that is running. */
#define SLEEP_PATIENCE	(250 * NSEC_PER_MSEC)
#define RUN_PATIENCE	NSEC_PER_SEC

/* The most instructions that a burst runs, however few branches pass its filter. */
#define MAX_INSTRUCTIONS	1000000
/* A burst that has found no branch yet goes on for at least this much work. */
#define SEARCH_WORK		100000
/* A system call counts as this many instructions, so that a burst makes few of them. */
#define CALL_WORK		500

#define MAX_SIGNALS		128
#define MAX_HANDLER_CALLS	16
#define MAX_TIMER_REPEATS	8

/**
 * struct visit - the state of a visit
 * @channel: to perf
 * @quit: the tracer is about to exit
 * @start: when the thread was seized
 * @burst_start: our own CPU time when the burst began, or 0 once the thread is released
 * @is_urgent: ignored signals are likely, and until the thread's first stop we may be
 *	unable to restart its calls; see recall.h
 * @timer_rounds: how often the timer has stopped it
 * @signals: how many signals we have passed on to the thread
 * @instructions: how many instructions the burst has run
 * @report: for perf
 * @admission: see &struct admission
 * @sampler: the burst's samples
 * @party: the tracees
 */
struct visit {
	const struct channel	*channel;
	const bool		*quit;
	u64			start;
	u64			burst_start;
	bool			is_urgent;
	unsigned int		timer_rounds;
	unsigned int		signals;
	u64			instructions;
	struct visit_report	report;
	struct admission	admission;
	struct sampler		sampler;
	struct party		party;
};

static void send_report(struct visit *visit, enum visit_end end)
{
	visit->report.end = end;
	send(visit->channel->socket, &visit->report, sizeof(visit->report),
	     MSG_DONTWAIT | MSG_NOSIGNAL);
}

static void look_again_soon(const struct visit *visit)
{
	if (visit->is_urgent && !visit->timer_rounds && clock__now() - visit->start < ALARM_PERIOD)
		alarm__set(URGENT_LOOK);
}

/* The alarm has rung. Returns why we should wait no longer, or VISIT_COMPLETE. */
static enum visit_end check_patience(struct visit *visit)
{
	struct tracee *tracee = visit->party.tracees;
	u64 age = clock__now() - visit->start;
	struct task_status status;
	enum call_kind kind;

	if (READ_ONCE(*visit->quit))
		return VISIT_QUIT;
	if (!task__status(tracee->tid, &status))
		return VISIT_EXITED;
	if (!tracee->in_call)
		tracee__note_status(tracee, &status);

	if (status.state == 'R' || status.state == 't' || !call__asleep_in(tracee->tid, &kind))
		return age < RUN_PATIENCE ? VISIT_COMPLETE : VISIT_SLEPT;
	if (visit->is_urgent && !tracee->in_call && recall__would_fail(tracee->tid))
		return VISIT_SLEPT;
	if (kind == CALL_EXACT || kind == CALL_MENDABLE)
		return age < SLEEP_PATIENCE ? VISIT_COMPLETE : VISIT_SLEPT;
	/* We could not hide an interruption of this call, so we do not stay for one. */
	return age < SLEEP_PATIENCE && clock__now() - tracee->since < ALARM_PERIOD / 2 ?
	       VISIT_COMPLETE : VISIT_SLEPT;
}

/*
 * A reason to end the visit: an ignored signal during a stop wakes a sibling. The sibling
 * may also take the next one, which has woken the visited thread. That thread then gets
 * EINTR without a stop.
 */
static bool is_ignored_among_threads(const struct visit *visit, int sig)
{
	const struct task_status *status = &visit->admission.status;

	return status->threads > 1 && status->ignored & SIGNAL_BIT(sig);
}

/* Wait for the timer's stop or, with @to_call, a system call's. Signals are passed on. */
static enum visit_end await_stop(struct visit *visit, bool to_call)
{
	enum visit_end end = VISIT_COMPLETE;
	struct party *party = &visit->party;

	while (end == VISIT_COMPLETE) {
		switch (party__wait(party)) {
		case STOP_TIMER:
		case STOP_ENTRY:
		case STOP_EXIT:
			return VISIT_COMPLETE;
		case STOP_NONE:
			end = check_patience(visit);
			look_again_soon(visit);
			break;
		case STOP_SIGNAL:
			if (++visit->signals > MAX_SIGNALS ||
			    restart__is_interrupted(party->tracees) ||
			    (!to_call && is_ignored_among_threads(visit, party->tracees->sig)))
				return VISIT_SIGNAL;
			party__resume(party, to_call);
			break;
		case STOP_TRAP:
		case STOP_BREAKPOINT:
		case STOP_JOB:
			return VISIT_SIGNAL;
		case STOP_GONE:
		case STOP_EXEC:
		default:
			return VISIT_EXITED;
		}
	}
	return end;
}

static enum visit_end run_to_call(struct visit *visit)
{
	party__resume(&visit->party, true);
	return await_stop(visit, true);
}

static enum visit_end judge_call(long nr)
{
	enum call_kind kind;

	if (call__can_be_followed(nr, &kind))
		return VISIT_COMPLETE;
	return kind == CALL_UNTRACED ? (enum visit_end)RUNAHEAD_END_SYSCALL : VISIT_EXITED;
}

/* Let the thread run to the end of @expected, the call at which the engine stopped. */
static enum visit_end carry(struct visit *visit, const struct syscall *expected)
{
	const struct tracee *tracee = visit->party.tracees;
	unsigned int signals = visit->signals;

	if (call__may_fall_short(expected, tracee->tid) &&
	    task__ignores_child(tracee->tid, &visit->admission.status))
		return (enum visit_end)RUNAHEAD_END_SYSCALL;

	for (int i = 0; i < MAX_HANDLER_CALLS; i++) {
		enum visit_end end = run_to_call(visit) ?: judge_call(tracee->call.nr) ?:
				     run_to_call(visit);

		if (end != VISIT_COMPLETE)
			return end;
		if (restart__is_interrupted(tracee))
			return VISIT_SIGNAL;
		if (tracee->call.nr == expected->nr && tracee->call.ip == expected->ip)
			return VISIT_COMPLETE;

		/* No handler made this call, so the thread has taken another path than the copy. */
		if (visit->signals == signals) {
			sampler__cut(&visit->sampler);
			return VISIT_COMPLETE;
		}
	}
	return VISIT_SIGNAL;
}

static void release(struct visit *visit)
{
	struct visit_report *report = &visit->report;

	party__release(&visit->party);
	if (visit->burst_start)
		report->held_ns += report->cpu_ns + clock__ns(CLOCK_THREAD_CPUTIME_ID) -
				   visit->burst_start;
	visit->burst_start = 0;
}

static bool await_engine(struct visit *visit, struct engine *engine)
{
	if (!engine__await(engine))
		return false;
	visit->report.cpu_ns += min_t(u64, READ_ONCE(engine__job(engine)->cpu_ns), NSEC_PER_SEC);
	return true;
}

static void finish_timer(struct visit *visit)
{
	struct timer *timer = &visit->party.timer;

	if (timer->sig)
		visit->report.timer_laps = timer__laps(timer) / visit->timer_rounds;
	timer__finish(timer);
}

static bool collect(struct visit *visit, struct job *job)
{
	if (READ_ONCE(job->is_void))
		return false;
	sampler__collect(&visit->sampler, job);
	return true;
}

/* The burst's last job has ended with @end. What remains needs no stopped thread. */
static enum visit_end finish_burst(struct visit *visit, struct engine *engine, enum visit_end end)
{
	sampler__stop_clock(&visit->sampler);
	release(visit);
	if (!engine__ask(engine, ENGINE_FINISH) || !await_engine(visit, engine))
		end = VISIT_ENGINE_FAILED;
	else if (!collect(visit, engine__job(engine)))
		end = VISIT_VOID;
	sampler__cut(&visit->sampler);
	sampler__start_clock(&visit->sampler);
	return end;
}

static enum visit_end give_job(struct visit *visit, struct engine *engine, struct syscall *call)
{
	struct visit_report *report = &visit->report;
	const struct burst_plan *plan = &report->invitation.plan;
	struct job *job = engine__job(engine);
	u64 instructions, limit = MAX_INSTRUCTIONS - visit->instructions;
	u32 end;

	if (!engine__select(engine, &visit->admission.target))
		return VISIT_ENGINE_FAILED;
	if (!arch_state__fetch(&job->state, report->invitation.tid)) {
		if (engine__ask(engine, ENGINE_DROP))
			engine__await(engine);
		return VISIT_EXITED;
	}
	if (report->calls)
		arch_state__unhide(&job->state, call);
	job->plan.samples = plan->samples - min(plan->samples, report->done.samples);
	job->plan.work = plan->work - min(plan->work, report->done.work);
	job->limit = limit;
	sampler__prepare(&visit->sampler, job);

	if (!engine__ask(engine, ENGINE_RUN))
		return VISIT_ENGINE_FAILED;
	/* This takes several system calls, so do it while the engine works. */
	finish_timer(visit);
	if (!await_engine(visit, engine))
		return VISIT_ENGINE_FAILED;

	instructions = min_t(u64, READ_ONCE(job->instructions), limit);
	visit->instructions += instructions;
	report->done.work += instructions;
	*call = job->call;
	report->refused = READ_ONCE(job->refused);
	end = READ_ONCE(job->end);
	if (end >= RUNAHEAD_END_MAX)
		return VISIT_ENGINE_FAILED;
	if (end != RUNAHEAD_END_SYSCALL)
		return finish_burst(visit, engine, end);
	return collect(visit, job) ? end : VISIT_VOID;
}

/* Run the stopped thread ahead, as far as its next system call, which replaces @call. */
static enum visit_end run_ahead(struct visit *visit, struct syscall *call)
{
	u64 start = clock__now();
	struct engine *engine = engine__take(visit->admission.key, visit->report.invitation.tid,
					     visit->channel->config);
	enum visit_end end;

	visit->report.held_ns += clock__now() - start;
	if (!engine)
		return errno == ETIMEDOUT ? VISIT_BUSY : VISIT_ENGINE_FAILED;
	end = give_job(visit, engine, call);
	engine__put(engine);
	return end;
}

static bool has_work_left(const struct visit *visit)
{
	const struct visit_report *report = &visit->report;
	bool is_empty = !report->done.samples && !visit->sampler.unfinished->nr_entries;

	return report->done.work < min_t(u64, report->invitation.plan.work, MAX_INSTRUCTIONS) ||
	       (is_empty && report->done.work < SEARCH_WORK);
}

static enum visit_end run_burst(struct visit *visit)
{
	struct visit_report *report = &visit->report;
	enum visit_end end;
	struct syscall call;

	report->has_burst = true;
	visit->burst_start = clock__ns(CLOCK_THREAD_CPUTIME_ID);
	/* Rely on kept pages only once settled: a short program may exit before the check. */
	visit->admission.target.may_assume = report->invitation.kind == INVITE_RUNNING &&
					     report->invitation.period >= SETTLED_PERIOD;
	for (;;) {
		end = run_ahead(visit, &call);
		if (end != (enum visit_end)RUNAHEAD_END_SYSCALL)
			break;

		report->done.work += CALL_WORK;
		if (!has_work_left(visit)) {
			end = VISIT_COMPLETE;
			break;
		}
		end = judge_call(call.nr) ?: carry(visit, &call);
		if (end != VISIT_COMPLETE)
			break;
		report->calls++;
	}

	/* A sample that came after the exit or the exec would be read against the wrong maps. */
	if (visit->party.tracees->stop != STOP_GONE && visit->party.tracees->stop != STOP_EXEC)
		sampler__cut(&visit->sampler);
	return end;
}

static bool expects_ignored_signals(const struct visit *visit)
{
	const struct invitation *invitation = &visit->report.invitation;

	return visit->admission.claim.is_parent || guards__has_stream(invitation->pid) ||
	       task__ignores_child(invitation->tid, &visit->admission.status);
}

static enum visit_end seize(struct visit *visit)
{
	struct visit_report *report = &visit->report;
	struct task_status status;

	visit->is_urgent = ARCH_RESULT_REPLACES_ARG && report->invitation.kind != INVITE_EXEC &&
			   expects_ignored_signals(visit);
	if (visit->is_urgent && recall__would_fail(report->invitation.tid))
		return VISIT_SLEPT;

	visit->start = clock__now();
	report->error = -party__seize(&visit->party, &visit->admission.claim,
				      &visit->admission.status);
	if (!report->error)
		return VISIT_COMPLETE;
	if (!task__status(report->invitation.tid, &status))
		return VISIT_EXITED;
	return status.tracer || report->error == EBUSY ? VISIT_BUSY : VISIT_DENIED;
}

static enum visit_end stop_by_timer(struct visit *visit)
{
	struct visit_report *report = &visit->report;
	struct party *party = &visit->party;
	pid_t tid = report->invitation.tid;
	struct task_status *status = &visit->admission.status;
	bool is_soon = report->invitation.kind == INVITE_NEWBORN || visit->is_urgent;
	u64 delay = is_soon ? NEWBORN_DELAY : delay__draw(tid, status);
	enum visit_end end;

	/* A SIGCONT may have come since admit(). Any later one stops the tracee, so we see it. */
	if ((status->caught | status->blocked) & SIGNAL_BIT(SIGCONT) &&
	    task__status(tid, status) && timer__would_discard_sigcont(status))
		return VISIT_SIGNAL;

	report->error = -timer__start(&party->timer, tid, status, delay);
	if (report->error)
		return report->error == ESRCH ? VISIT_EXITED : VISIT_NO_TIMER;
	look_again_soon(visit);

	/* Stops pile up just after an instruction that delays interrupts: try those again. */
	while ((end = await_stop(visit, false)) == VISIT_COMPLETE) {
		if (++visit->timer_rounds > MAX_TIMER_REPEATS ||
		    visit->admission.claim.is_parent || !arch__follows_slow_instruction(tid))
			break;
		timer__repeat(&party->timer);
		party__resume(party, false);
	}
	return end;
}

/* The command is a copy of perf that waits for the word to start. Follow it through its exec. */
static enum visit_end stop_after_exec(struct visit *visit)
{
	struct visit_report *report = &visit->report;
	struct tracee *tracee = visit->party.tracees;
	enum visit_end end = VISIT_COMPLETE;
	bool is_loaded = false;
	enum call_kind kind;

	ptrace(PTRACE_INTERRUPT, tracee->tid, NULL, NULL);
	send_report(visit, VISIT_COMPLETE);

	while (end == VISIT_COMPLETE) {
		enum stop stop = party__wait(&visit->party);

		if (stop == STOP_EXIT && is_loaded)
			break;

		is_loaded |= stop == STOP_EXEC;
		if (stop == STOP_GONE || stop == STOP_JOB)
			end = VISIT_EXITED;
		else if (stop == STOP_EXEC && exec__lost_privilege(tracee->tid))
			end = VISIT_PRIVILEGED;
		else if (stop == STOP_ENTRY && !call__can_be_followed(tracee->call.nr, &kind) &&
			 kind == CALL_EXEC)
			end = exec__judge_call(tracee->tid, &tracee->call, report->name,
					       sizeof(report->name));

		if (stop == STOP_NONE && READ_ONCE(*visit->quit))
			end = VISIT_QUIT;
		else if (stop != STOP_NONE && end == VISIT_COMPLETE)
			party__resume(&visit->party, true);
	}

	visit->start = clock__now();
	ra_target__close(&visit->admission.target);
	return end ?: admit(&visit->admission, visit->channel->config, report, true);
}

static enum visit_end run_visit(struct visit *visit)
{
	enum invitation_kind kind = visit->report.invitation.kind;
	enum visit_end end;

	end = admit(&visit->admission, visit->channel->config, &visit->report, false);
	if (end != VISIT_COMPLETE || kind == INVITE_PROBE)
		return end;
	if (!sampler__init(&visit->sampler, visit->channel, &visit->report))
		return VISIT_BUSY;

	return seize(visit) ?:
	       (kind == INVITE_EXEC ? stop_after_exec(visit) : stop_by_timer(visit)) ?:
	       run_burst(visit);
}

bool visit__make(const struct channel *channel, const struct invitation *invitation,
		 const bool *quit)
{
	struct visit visit = {
		.channel		= channel,
		.quit			= quit,
		.report.invitation	= *invitation,
		.party.timer		= TIMER_NONE,
	};
	u64 start = clock__ns(CLOCK_THREAD_CPUTIME_ID);
	enum visit_end end;
	bool is_free;

	alarm__set(ALARM_PERIOD);
	end = run_visit(&visit);
	release(&visit);

	ra_target__close(&visit.admission.target);
	delay__note_stops(invitation->tid, visit.party.stops);
	visit.report.stops = visit.party.stops;
	visit.report.cpu_ns += clock__ns(CLOCK_THREAD_CPUTIME_ID) - start;
	send_report(&visit, end);

	is_free = party__leave(&visit.party, &visit.admission.claim, quit);
	claim__drop(&visit.admission.claim);
	if (visit.party.lost_privilege) {
		visit.report = (struct visit_report) {
			.invitation = { .kind = INVITE_PROBE, .pid = invitation->pid },
		};
		send_report(&visit, VISIT_LOST_PRIVILEGE);
	}
	if (is_free)
		alarm__set(0);
	return is_free;
}
