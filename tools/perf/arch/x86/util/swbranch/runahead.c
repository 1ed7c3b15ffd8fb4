// SPDX-License-Identifier: GPL-2.0
/*
 * The loop of a burst: enter translated code at the copy's ip, and do what it leaves to C.
 * Documentation/admin-guide/branch-stacks/run-ahead.rst describes the method.
 */
#include <errno.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <stddef.h>
#include <sys/mman.h>

#include "cache.h"
#include "interpret.h"
#include "util/swbranch/arch.h"
#include "util/swbranch/memory/prefault.h"
#include "util/swbranch/native/faults.h"
#include "xstate.h"

#define SLOW_BUDGET	SZ_1M
/* What a write to code takes from the slow budget: its page must be fingerprinted again. */
#define CODE_WRITE_COST	SZ_4K

/**
 * struct runahead - the engine
 * @stack: for translated code, what it calls, and signal handlers
 * @cpu: the registers of the copy
 * @end: what has ended this burst, if anything has
 * @has_guessed: see runahead__has_guessed()
 * @syscall_nr: after RUNAHEAD_END_SYSCALL, see &struct syscall
 * @slow_budget: how much more work slow instructions may do in this burst
 * @prefaulted: the bytes of translations and pages in use at the last prefault
 * @state: the thread's registers
 * @exit: the exit at which the last run ended, or NULL
 * @code_write: where @cpu's log stood when this run first wrote to code, or NULL
 * @log: where this call of runahead__run() began to log
 * @shadow: the memory of the copy
 * @cache: the translated blocks
 */
struct runahead {
	u8			stack[SZ_128K];
	struct ra_cpu		cpu;
	enum runahead_end	end;
	bool			has_guessed;
	long			syscall_nr;
	s64			slow_budget;
	size_t			prefaulted;
	const struct arch_state	*state;
	const struct ra_exit	*exit;
	struct runahead_branch	*code_write;
	struct runahead_branch	*log;
	struct ra_shadow	shadow;
	struct ra_cache		cache;
};

/* One mapping, on huge pages if possible: a burst starts with a cold TLB. */
struct layout {
	struct runahead	ra;
	u8		frames[RA_FRAMES_SIZE] __aligned(SZ_2M);
	u8		guard[RA_PAGE_SIZE];
};

#define CHECK_OFFSET(type, field, offset)	\
	static_assert(offsetof(struct type, field) == (offset), #offset " is out of date")

CHECK_OFFSET(ra_cpu, instructions, RA_CPU_INSTRUCTIONS);
CHECK_OFFSET(ra_cpu, page, RA_CPU_PAGE);
CHECK_OFFSET(ra_cpu, regs, RA_CPU_REGS);
CHECK_OFFSET(ra_cpu, regs[RA_RSP], RA_CPU_RSP);
CHECK_OFFSET(ra_cpu, regs[RA_IP], RA_CPU_IP);
CHECK_OFFSET(ra_cpu, ah_of, RA_CPU_AH_OF);
CHECK_OFFSET(ra_cpu, x87_is_lent, RA_CPU_X87_IS_LENT);
CHECK_OFFSET(ra_cpu, host_rsp, RA_CPU_HOST_RSP);
CHECK_OFFSET(ra_cpu, miss, RA_CPU_MISS);
CHECK_OFFSET(ra_cpu, limit, RA_CPU_LIMIT);
CHECK_OFFSET(ra_cpu, branches_left, RA_CPU_BRANCHES_LEFT);
CHECK_OFFSET(ra_cpu, log, RA_CPU_LOG);
CHECK_OFFSET(ra_cpu, code, RA_CPU_CODE);
CHECK_OFFSET(ra_cpu, fx, RA_CPU_FX);
CHECK_OFFSET(ra_cpu, fx.mxcsr, RA_CPU_MXCSR);
CHECK_OFFSET(ra_cpu, tlb, RA_CPU_TLB);
CHECK_OFFSET(ra_cpu, code_tlb, RA_CPU_CODE_TLB);
CHECK_OFFSET(ra_tlb_entry, write, RA_TLB_WRITE);
CHECK_OFFSET(ra_tlb_entry, data, RA_TLB_DATA);
CHECK_OFFSET(runahead_branch, to, RA_BRANCH_TO);
CHECK_OFFSET(runahead_branch, instructions, RA_BRANCH_INSTRUCTIONS);
CHECK_OFFSET(runahead_branch, kind, RA_BRANCH_INSTRUCTIONS + offsetof(struct ra_site, kind));
static_assert(sizeof(struct runahead_branch) == RA_BRANCH_SIZE, "RA_BRANCH_SIZE is out of date");

#define PTRACE_REG(name)	(offsetof(struct user_regs_struct, name) / sizeof(u64))

static const u8 ptrace_regs[] = {
	PTRACE_REG(rax), PTRACE_REG(rcx), PTRACE_REG(rdx), PTRACE_REG(rbx),
	PTRACE_REG(rsp), PTRACE_REG(rbp), PTRACE_REG(rsi), PTRACE_REG(rdi),
	PTRACE_REG(r8), PTRACE_REG(r9), PTRACE_REG(r10), PTRACE_REG(r11),
	PTRACE_REG(r12), PTRACE_REG(r13), PTRACE_REG(r14), PTRACE_REG(r15),
	[RA_IP] = PTRACE_REG(rip),
	[RA_FS_BASE] = PTRACE_REG(fs_base),
	[RA_GS_BASE] = PTRACE_REG(gs_base),
};

static void *tlb_miss(struct ra_cpu *cpu, u64 addr, unsigned int size, bool write)
{
	struct runahead *ra = container_of(cpu, struct runahead, cpu);
	u64 version = ra->shadow.code_version;
	void *operand = ra_shadow__operand(&ra->shadow, addr, size, write);

	/* Translations may be stale now, so the run must end before it branches on. */
	if (ra->shadow.code_version != version && !ra->code_write) {
		ra->code_write = cpu->log;
		cpu->branches_left = 1;
		cpu->limit = 0;
	}
	return operand;
}

u64 *ra_faults__ip(ucontext_t *context)
{
	return (u64 *)&context->uc_mcontext.gregs[REG_RIP];
}

/* This makes ra_cpu__run() return RA_RUN_FAULT. */
u64 ra_faults__recover(u64 ip __maybe_unused)
{
	return (u64)ra_cpu__run_fault;
}

static struct layout *map_layout(void)
{
	u8 *start = mmap(NULL, sizeof(struct layout) + SZ_2M, PROT_READ | PROT_WRITE,
			 MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	size_t slack = -(size_t)start % SZ_2M;

	if (start == MAP_FAILED)
		return NULL;
	if (slack)
		munmap(start, slack);
	munmap(start + slack + sizeof(struct layout), SZ_2M - slack);
	madvise(start + slack, sizeof(struct layout), MADV_HUGEPAGE);
	return (void *)(start + slack);
}

struct runahead *runahead__new(void)
{
	struct layout *layout = map_layout();
	struct runahead *ra;

	if (!layout)
		return NULL;
	ra = &layout->ra;
	if (mprotect(layout->guard, sizeof(layout->guard), PROT_NONE) ||
	    !ra_cache__init(&ra->cache, &ra->cpu, &ra->shadow) ||
	    ra_faults__catch(ra->cache.runnable, RA_CACHE_CODE_SIZE)) {
		ra_cache__exit(&ra->cache);
		munmap(layout, sizeof(*layout));
		return NULL;
	}

	ra->cpu.miss = tlb_miss;
	ra_xstate__probe();
	ra_shadow__init(&ra->shadow, ra->cpu.tlb, layout->frames);
	ra_prefault(layout->frames, RA_FRAMES_SIZE, MADV_POPULATE_WRITE);
	ra_prefault(ra->cache.memo.nodes, sizeof(ra->cache.memo.nodes), MADV_POPULATE_WRITE);
	runahead__prefault(ra);
	return ra;
}

void runahead__delete(struct runahead *ra)
{
	if (!ra)
		return;
	ra_faults__release();
	ra_tracee__exit(&ra->shadow.tracee);
	ra_cache__exit(&ra->cache);
	munmap(ra, sizeof(struct layout));
}

void runahead__prefault(struct runahead *ra)
{
	size_t pages = ra->cache.nr_pages + ra->shadow.kept.nr;
	size_t grown = ra->cache.code_used + pages * RA_PAGE_SIZE;

	if (ra->prefaulted && grown - ra->prefaulted < RA_PREFAULT_SIZE / 8)
		return;
	ra->prefaulted = grown;
	ra_cache__prefault(&ra->cache);
	ra_kept__prefault(&ra->shadow.kept);
}

/* Will the kernel restart the thread's system call? 512 to 516 span the ERESTART* codes. */
static bool restarts_syscall(const struct user_regs_struct *regs)
{
	s64 error = -regs->rax;

	return (s64)regs->orig_rax >= 0 && error >= 512 && error <= 516;
}

void runahead__select(struct runahead *ra, const struct ra_target *target)
{
	ra_shadow__start(&ra->shadow, target);
	ra_cache__sync(&ra->cache);
}

void runahead__start(struct runahead *ra, const struct arch_state *state)
{
	const struct user_regs_struct *regs = &state->regs;

	ra->state = state;
	for (size_t i = 0; i < ARRAY_SIZE(ptrace_regs); i++)
		ra->cpu.regs[i] = ((const unsigned long long *)regs)[ptrace_regs[i]];
	ra_cpu__set_flags(&ra->cpu, regs->eflags & ~RA_FLAG_RF);
	ra->cpu.has_shadow_stack = state->has_shadow_stack;
	ra->cpu.instructions = 0;
	ra_xstate__load(&ra->cpu, state);

	ra->has_guessed = false;
	ra->syscall_nr = -1;
	ra->slow_budget = SLOW_BUDGET;
	ra->exit = NULL;

	if (regs->cs != X86_USER_CS)
		ra->end = RUNAHEAD_END_32BIT;
	else if (restarts_syscall(regs))
		ra->end = RUNAHEAD_END_SYSCALL;
	else if (regs->eflags & RA_FLAG_TF)
		ra->end = RUNAHEAD_END_FAULT;
	else
		ra->end = RUNAHEAD_RUNNING;
}

/*
 * Run @code with the copy's MXCSR and, if needed, its x87 state in the CPU. That is
 * safe because the C code that a run calls does no floating-point arithmetic.
 */
static unsigned long run_code(struct ra_cpu *cpu, const u8 *code)
{
	unsigned long result;
	u32 our_mxcsr;

	asm volatile("stmxcsr %0; ldmxcsr %1" : "=m" (our_mxcsr) : "m" (cpu->fx.mxcsr));
	result = ra_cpu__run(cpu, code);
	if (unlikely(cpu->x87_is_lent))
		asm volatile("fxsave64 %0; fninit" : "=m" (cpu->fx));
	cpu->x87_is_lent = false;
	asm volatile("stmxcsr %0; ldmxcsr %1" : "=m" (cpu->fx.mxcsr) : "m" (our_mxcsr));
	return result;
}

static enum runahead_end take_exit(struct runahead *ra, const struct ra_exit *exit)
{
	ra->cpu.regs[RA_IP] = ra->cpu.page + exit->next;
	ra->exit = exit;

	switch (exit->kind) {
	case RA_EXIT_LINK:
	case RA_EXIT_STRADDLE:
		return RUNAHEAD_RUNNING;
	case RA_EXIT_INTERPRET:
		ra->has_guessed |= ra_op_is_guess(exit->op->kind);
		return ra_op__interpret(exit->op, &ra->cpu, &ra->shadow, &ra->slow_budget);
	case RA_EXIT_SYSCALL:
		ra->syscall_nr = (int)ra->cpu.regs[RA_RAX];
		return RUNAHEAD_END_SYSCALL;
	case RA_EXIT_SYSCALL_32:
		return RUNAHEAD_END_SYSCALL;
	default:
		return RUNAHEAD_END_INSTRUCTION;
	}
}

/* From 2^47 on, an address may not be canonical: the branch would fault, not be taken. */
static enum runahead_end check_target(struct runahead *ra)
{
	u64 ip = ra->cpu.regs[RA_IP];

	if (likely(!(ip >> 47)) || ra->cpu.log == ra->log || ra_shadow__code(&ra->shadow, ip))
		return RUNAHEAD_RUNNING;
	ra->cpu.log--;
	return RUNAHEAD_END_FAULT;
}

static enum runahead_end run_once(struct runahead *ra)
{
	const u8 *code = ra_cache__find(&ra->cache, ra->exit);
	unsigned long result;

	if (!code)
		return RUNAHEAD_END_MEMORY;

	ra->exit = NULL;
	ra->code_write = NULL;
	result = run_code(&ra->cpu, code);

	/* The code wrote to its own page, so drop the branches logged since: they may be stale. */
	if (unlikely(ra->code_write) && ra_cache__ran_stale_code(&ra->cache)) {
		ra->cpu.log = ra->code_write;
		return RUNAHEAD_END_INSTRUCTION;
	}

	switch (result) {
	case RA_RUN_LOG_FULL:
		ra->cpu.regs[RA_IP] = ra->cpu.log[-1].to;
		return check_target(ra);
	case RA_RUN_NOT_FOUND:
		return check_target(ra);
	case RA_RUN_MEMORY:
		return RUNAHEAD_END_MEMORY;
	case RA_RUN_FAULT:
		return RUNAHEAD_END_FAULT;
	default:
		return take_exit(ra, (const struct ra_exit *)result);
	}
}

enum runahead_end runahead__run(struct runahead *ra, u64 limit, struct runahead_branch *branches,
				unsigned int *nr)
{
	struct runahead_branch *full = branches + *nr;
	struct ra_cpu *cpu = &ra->cpu;

	ra->log = branches;
	cpu->log = branches;
	while (ra->end == RUNAHEAD_RUNNING && cpu->log < full && cpu->instructions < limit) {
		u64 version = ra->shadow.code_version;

		cpu->limit = limit;
		cpu->branches_left = full - cpu->log;
		ra->end = ra->slow_budget < 0 ? RUNAHEAD_END_LIMIT : run_once(ra);
		if (ra->shadow.code_version != version)
			ra->slow_budget -= CODE_WRITE_COST;
	}

	*nr = cpu->log - branches;
	return ra->end ?: cpu->log < full ? RUNAHEAD_END_LIMIT : RUNAHEAD_RUNNING;
}

bool runahead__confirm(struct runahead *ra)
{
	return ra_shadow__confirm(&ra->shadow);
}

void runahead__regs(const struct runahead *ra, struct user_regs_struct *regs)
{
	*regs = ra->state->regs;
	for (size_t i = 0; i < ARRAY_SIZE(ptrace_regs); i++)
		((unsigned long long *)regs)[ptrace_regs[i]] = ra->cpu.regs[i];
	regs->eflags = ra_cpu__flags(&ra->cpu);
}

size_t runahead__read(struct runahead *ra, u64 addr, void *buf, size_t size)
{
	return ra_shadow__read(&ra->shadow, addr, buf, size);
}

u64 runahead__instructions(const struct runahead *ra)
{
	return ra->cpu.instructions;
}

void runahead__syscall(const struct runahead *ra, struct syscall *call)
{
	const u64 *regs = ra->cpu.regs;

	*call = (struct syscall) {
		.nr	= ra->syscall_nr,
		.ip	= regs[RA_IP],
		.args	= { regs[RA_RDI], regs[RA_RSI], regs[RA_RDX],
			    regs[RA_R10], regs[RA_R8], regs[RA_R9] },
	};
}

bool runahead__has_guessed(const struct runahead *ra)
{
	return ra->has_guessed || ra->shadow.has_clock;
}
