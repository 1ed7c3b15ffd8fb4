// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>
#include <linux/kernel.h>

#include "clock.h"
#include "schedule.h"

#define MAX_VISITS	32

/* A thread whose tick is older than this has probably gone to sleep. */
#define FRESH_TICK	(10 * NSEC_PER_MSEC)

/* A visit that is late stands for at most this many periods. */
#define MAX_PERIODS	4

/*
 * The kernel wakes perf for a look every few ticks. A timer does too: every START_LOOK
 * during the first START of a recording, then every IDLE_LOOK.
 */
#define START		(50 * NSEC_PER_MSEC)
#define START_LOOK	NSEC_PER_MSEC
#define IDLE_LOOK	(100 * NSEC_PER_MSEC)

/* A birth does not wake perf. To catch one, look every BIRTH_LOOK for up to BIRTH_WAIT. */
#define BIRTH_LOOK	(100 * NSEC_PER_USEC)
#define BIRTH_WAIT	(5 * NSEC_PER_MSEC)

void schedule__init(struct schedule *schedule, const struct channel *channel, u64 tick,
		    u64 stack_period)
{
	*schedule = (struct schedule) { .channel = channel, .tick = tick };
	srand48(clock__now());
	pace__init(&schedule->pace, stack_period, channel->config->depth, clock__now());
	births__init(&schedule->births, tick);
	idmap__init(&schedule->owed);
	idmap__init(&schedule->visited);
	schedule->next_period = pace__next_period(&schedule->pace);
}

void schedule__exit(struct schedule *schedule)
{
	births__exit(&schedule->births);
	hashmap__clear(&schedule->owed);
	hashmap__clear(&schedule->visited);
}

bool schedule__invite(struct schedule *schedule, enum invitation_kind kind, pid_t pid, pid_t tid,
		      u64 cpu_ns)
{
	struct invitation invitation = { .kind = kind, .pid = pid, .tid = tid };
	u64 period = max(schedule->next_period, schedule->tick);

	if (hashmap__size(&schedule->visited) == MAX_VISITS || idmap__get(&schedule->visited, tid))
		return false;

	cpu_ns = min(cpu_ns, MAX_PERIODS * period);
	invitation.forked = idmap__get(&schedule->births.forkers, tid);
	pace__plan(&schedule->pace, cpu_ns, &invitation);
	schedule->next_period = pace__next_period(&schedule->pace);
	if (send(schedule->channel->socket, &invitation, sizeof(invitation),
		 MSG_DONTWAIT | MSG_NOSIGNAL) < 0)
		return false;
	idmap__set(&schedule->visited, tid, true);
	return true;
}

void schedule__note_ticks(struct schedule *schedule, const void *ring, unsigned int nr,
			  const struct tick *newest)
{
	u64 owed = idmap__get(&schedule->owed, (long)ring) + nr * schedule->tick;
	u64 now = swbranch_config__now(schedule->channel->config);

	/*
	 * A thread that cannot be visited still uses up the time that is owed. Otherwise
	 * its neighbours would get its share. One outside our pid namespace has no id.
	 */
	if (owed >= schedule->next_period && (!newest->time || now - newest->time < FRESH_TICK)) {
		if (newest->tid > 0 && newest->pid != getpid() &&
		    !births__is_fresh_fork(&schedule->births, newest->pid, now))
			schedule__invite(schedule, INVITE_RUNNING, newest->pid, newest->tid, owed);
		owed = 0;
	}
	idmap__set(&schedule->owed, (long)ring, owed);
}

/* Visit a new thread for the lives that had no tick. A per-CPU clock misses none. */
static void visit_newborn(struct schedule *schedule, u64 now)
{
	struct births *births = &schedule->births;

	if (births->unseen < schedule->next_period || schedule->channel->config->per_cpu)
		return;

	/* At first only start polling: a thread born before now has probably exited. */
	if (!schedule->wanted_since) {
		schedule->wanted_since = now;
	} else if (births->pid || now - schedule->wanted_since > BIRTH_WAIT) {
		if (births->pid)
			schedule__invite(schedule, INVITE_NEWBORN, births->pid, births->tid,
					 births->unseen);
		births->unseen = 0;
		schedule->wanted_since = 0;
	}
}

u64 schedule__end_look(struct schedule *schedule)
{
	u64 now = clock__now();

	schedule->first_look = schedule->first_look ?: now;
	if (schedule->births.unseen < schedule->next_period)
		schedule->wanted_since = 0;
	visit_newborn(schedule, now);
	schedule->births.pid = 0;

	if (schedule->wanted_since)
		return BIRTH_LOOK;
	return now - schedule->first_look < START ? START_LOOK : IDLE_LOOK;
}

void schedule__note_report(struct schedule *schedule, const struct visit_report *report)
{
	idmap__set(&schedule->visited, report->invitation.tid, 0);
	if (report->invitation.kind != INVITE_PROBE)
		pace__account(&schedule->pace, report, clock__now());
}
