/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The tracer's engine processes: starting them, and having them do a job.
 *
 * Each user gets an engine of their own, so that a program which broke out of
 * the allowlist would still see no other user's memory. So does each time
 * namespace, because the engine answers the vDSO from its own clock page.
 */
#ifndef __PERF_SWBRANCH_ENGINES_H
#define __PERF_SWBRANCH_ENGINES_H

#include "../engine/job.h"
#include "../memory/target.h"
#include "../task.h"

struct engine;

/**
 * struct engine_key - which engine a thread needs
 * @uid: its real user id
 * @euid: its effective one, so that a set-uid program shares no engine with its caller
 * @time_ns: the inode of its time namespace
 */
struct engine_key {
	uid_t	uid;
	uid_t	euid;
	u64	time_ns;
};

/* Call these before the tracer's first visit, and after its last. */
bool engines__init(void);
void engines__exit(void);

struct engine_key engine_key__of(pid_t tid, const struct task_status *status);
struct draft_layout draft_layout__of(const struct swbranch_config *config);

/*
 * Get sole use of the engine for @key, which is that of thread @tid. It is started
 * if need be. Returns NULL and sets errno on failure, to ETIMEDOUT if it is busy.
 */
struct engine *engine__take(struct engine_key key, pid_t tid, const struct swbranch_config *config);
struct job *engine__job(struct engine *engine);
/* Send a request to the engine, or await its answer. An engine that fails is killed. */
bool engine__select(struct engine *engine, const struct ra_target *target);
bool engine__ask(struct engine *engine, enum engine_request request);
bool engine__await(struct engine *engine);
void engine__put(struct engine *engine);

#endif /* __PERF_SWBRANCH_ENGINES_H */
