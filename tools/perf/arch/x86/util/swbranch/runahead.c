// SPDX-License-Identifier: GPL-2.0
/*
 * The loop of a burst: find the block at the copy's ip, run it, follow its branch.
 * Documentation/admin-guide/branch-stacks/run-ahead.rst describes the method.
 */
#include <errno.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <stddef.h>
#include <sys/mman.h>

#include "cache.h"
#include "faults.h"
#include "interpret.h"
#include "util/swbranch/arch.h"
#include "xstate.h"

#define SLOW_BUDGET	SZ_1M

/**
 * struct runahead - the engine
 * @stack: for translated code, what it calls, and signal handlers
 * @cpu: the registers of the copy
 * @end: what has ended this burst, if anything has
 * @has_xstate: the vector and x87 registers have been loaded into @cpu
 * @has_guessed: see runahead__has_guessed()
 * @syscall_nr: after RUNAHEAD_END_SYSCALL, see &struct syscall
 * @instructions: how many this burst has executed
 * @slow_budget: how much more work slow instructions may do in it
 * @guess: where the block that is likely to come next is noted
 * @state: the thread's registers
 * @shadow: the memory of the copy
 * @cache: the translated blocks
 */
struct runahead {
	u8			stack[SZ_128K];
	struct ra_cpu		cpu;
	enum runahead_end	end;
	bool			has_xstate;
	bool			has_guessed;
	long			syscall_nr;
	u64			instructions;
	s64			slow_budget;
	struct ra_block		**guess;
	const struct arch_state	*state;
	struct ra_shadow	shadow;
	struct ra_cache		cache;
};

/* One mapping, on huge pages if possible: a burst starts with a cold TLB. */
struct layout {
	struct runahead	ra;
	u8		frames[RA_FRAMES_SIZE] __aligned(RA_PAGE_SIZE);
	u8		guard[RA_PAGE_SIZE];
	u8		blocks[RA_CACHE_BLOCKS_SIZE] __aligned(SZ_2M);
};

static_assert(offsetof(struct ra_cpu, regs[RA_RSP]) == RA_CPU_RSP);
static_assert(offsetof(struct ra_cpu, ah_of) == RA_CPU_AH_OF);
static_assert(offsetof(struct ra_cpu, host_rsp) == RA_CPU_HOST_RSP);
static_assert(offsetof(struct ra_cpu, miss) == RA_CPU_MISS);
static_assert(offsetof(struct ra_cpu, tlb) == RA_CPU_TLB);
static_assert(offsetof(struct ra_tlb_entry, write) == RA_TLB_WRITE);
static_assert(offsetof(struct ra_tlb_entry, data) == RA_TLB_DATA);

#define PTRACE_REG(name)	(offsetof(struct user_regs_struct, name) / sizeof(u64))

static const u8 ptrace_regs[] = {
	PTRACE_REG(rax), PTRACE_REG(rcx), PTRACE_REG(rdx), PTRACE_REG(rbx),
	PTRACE_REG(rsp), PTRACE_REG(rbp), PTRACE_REG(rsi), PTRACE_REG(rdi),
	PTRACE_REG(r8), PTRACE_REG(r9), PTRACE_REG(r10), PTRACE_REG(r11),
	PTRACE_REG(r12), PTRACE_REG(r13), PTRACE_REG(r14), PTRACE_REG(r15),
	[RA_BLOCK_IP] = PTRACE_REG(rip),
	[RA_FS_BASE] = PTRACE_REG(fs_base),
	[RA_GS_BASE] = PTRACE_REG(gs_base),
};

static void *tlb_miss(struct ra_cpu *cpu, u64 addr, unsigned int size, bool write)
{
	struct runahead *ra = container_of(cpu, struct runahead, cpu);

	return ra_shadow__operand(&ra->shadow, addr, size, write);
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
	    !ra_cache__init(&ra->cache, layout->blocks) ||
	    ra_faults__catch(ra->cache.runnable, RA_CACHE_CODE_SIZE)) {
		ra_cache__exit(&ra->cache);
		munmap(layout, sizeof(*layout));
		return NULL;
	}

	ra->cpu.miss = tlb_miss;
	ra_xstate__probe();
	ra_shadow__init(&ra->shadow, ra->cpu.tlb, layout->frames);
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

/* Will the kernel take the thread back to its system call? These errors are its own. */
static bool restarts_syscall(const struct user_regs_struct *regs)
{
	s64 error = -regs->rax;

	return (s64)regs->orig_rax >= 0 && error >= 512 && error <= 516;
}

void runahead__start(struct runahead *ra, const struct ra_target *target,
		     const struct arch_state *state)
{
	const struct user_regs_struct *regs = &state->regs;

	ra->state = state;
	for (size_t i = 0; i < ARRAY_SIZE(ptrace_regs); i++)
		ra->cpu.regs[i] = ((const unsigned long long *)regs)[ptrace_regs[i]];
	ra_cpu__set_flags(&ra->cpu, regs->eflags & ~RA_FLAG_RF);
	ra->cpu.has_shadow_stack = state->has_shadow_stack;
	ra_shadow__start(&ra->shadow, target);

	ra->has_xstate = false;
	ra->has_guessed = false;
	ra->syscall_nr = -1;
	ra->instructions = 0;
	ra->slow_budget = SLOW_BUDGET;
	ra->guess = ra_cache__guess(&ra->cache, regs->rip);

	if (regs->cs != X86_USER_CS)
		ra->end = RUNAHEAD_END_32BIT;
	else if (restarts_syscall(regs))
		ra->end = RUNAHEAD_END_SYSCALL;
	else if (regs->eflags & RA_FLAG_TF)
		ra->end = RUNAHEAD_END_FAULT;
	else
		ra->end = RUNAHEAD_RUNNING;
}

/* Lend the CPU's x87 unit or MXCSR to the block. What it calls does no arithmetic on them. */
static int run_with_xstate(struct runahead *ra, const struct ra_block *block)
{
	struct user_fpregs_struct *fx = &ra->cpu.fx;
	u32 our_mxcsr;
	int result;

	if (!ra->has_xstate)
		ra_xstate__load(&ra->cpu, ra->state);
	ra->has_xstate = true;

	if (block->needs & RA_NEEDS_X87) {
		asm volatile("stmxcsr %0; fxrstor64 %1" : "=m" (our_mxcsr) : "m" (*fx));
		result = ra_cpu__run(&ra->cpu, block->code);
		asm volatile("fxsave64 %0; fninit; ldmxcsr %1" : "=m" (*fx) : "m" (our_mxcsr));
	} else if (block->needs & RA_NEEDS_MXCSR) {
		asm volatile("stmxcsr %0; ldmxcsr %1" : "=m" (our_mxcsr) : "m" (fx->mxcsr));
		result = ra_cpu__run(&ra->cpu, block->code);
		asm volatile("stmxcsr %0; ldmxcsr %1" : "=m" (fx->mxcsr) : "m" (our_mxcsr));
	} else {
		result = ra_cpu__run(&ra->cpu, block->code);
	}

	if (block->needs & RA_NEEDS_VZEROUPPER && ra_xstate__has_ymm())
		asm volatile("vzeroupper");
	return result;
}

static enum runahead_end reach_syscall(struct runahead *ra, const struct ra_block *block)
{
	/* "int $0x80" and sysenter have the numbers of 32-bit programs. */
	if (block->bytes[block->size - 1] == 0x05)
		ra->syscall_nr = (int)ra->cpu.regs[RA_RAX];
	ra->cpu.regs[RA_BLOCK_IP] += block->size;
	ra->instructions += block->nr_insns;
	return RUNAHEAD_END_SYSCALL;
}

static enum runahead_end run_block(struct runahead *ra, const struct ra_block *block)
{
	int result;

	if (unlikely(block->end == RA_BLOCK_REFUSED))
		return RUNAHEAD_END_INSTRUCTION;

	ra->cpu.taken = true;
	result = block->needs ? run_with_xstate(ra, block) : ra_cpu__run(&ra->cpu, block->code);
	if (unlikely(result != RA_RUN_DONE))
		return result == RA_RUN_FAULT ? RUNAHEAD_END_FAULT : RUNAHEAD_END_MEMORY;

	/* If it has rewritten itself, we may have run what the thread will not. */
	if (unlikely(block->code_version != ra->shadow.code_version) &&
	    !ra_cache__matches(block, &ra->shadow, block->ip))
		return RUNAHEAD_END_INSTRUCTION;

	if (likely(block->end < RA_BLOCK_INTERPRETS))
		return RUNAHEAD_RUNNING;
	if (block->end == RA_BLOCK_SYSCALL)
		return reach_syscall(ra, block);
	ra->has_guessed |= ra_op_is_guess(block->op.kind);
	return ra_op__interpret(&block->op, &ra->cpu, &ra->shadow, &ra->slow_budget);
}

static enum runahead_end take_branch(struct runahead *ra, struct ra_block *block,
				     struct runahead_branch *branch)
{
	branch->desc = block->branch;
	branch->from = block->ip + block->size - block->branch.len;
	branch->instructions = ra->instructions;
	if (branch_desc_is_direct(&block->branch)) {
		branch->desc.target += block->ip;
		branch->to = branch->desc.target;
		ra->guess = &block->next[1];
	} else {
		branch->to = ra->cpu.regs[RA_RESULT];
		ra->guess = ra_cache__guess(&ra->cache, branch->to);
	}

	/* Above this, an address may not be canonical: the branch would fault, not be taken. */
	if (unlikely(branch->to >> 47) && !ra_shadow__code(&ra->shadow, branch->to))
		return RUNAHEAD_END_FAULT;
	ra->cpu.regs[RA_BLOCK_IP] = branch->to;
	return RUNAHEAD_RUNNING;
}

/* A block's first use in a burst finds it, and what follows it, out of the CPU's caches. */
static void prefetch_around(const struct ra_block *block)
{
	for (int i = 0; i < 3; i++)
		__builtin_prefetch(block->code + 64 * i);
	for (size_t i = 0; i < ARRAY_SIZE(block->next); i++) {
		__builtin_prefetch(block->next[i]);
		__builtin_prefetch((u8 *)block->next[i] + sizeof(*block));
	}
}

enum runahead_end runahead__next(struct runahead *ra, u64 limit, struct runahead_branch *branch)
{
	while (ra->end == RUNAHEAD_RUNNING) {
		u64 ip = ra->cpu.regs[RA_BLOCK_IP];
		struct ra_block *block = *ra->guess;

		if (!block || block->ip != ip || block->code_version != ra->shadow.code_version) {
			if (block)
				prefetch_around(block);
			block = ra_cache__find(&ra->cache, &ra->shadow, ip, ra->guess);
			if (!block) {
				ra->end = RUNAHEAD_END_MEMORY;
				break;
			}
		}
		if (ra->instructions + block->nr_insns > limit) {
			/* The search may have emptied the cache, and the old guess with it. */
			ra->guess = ra_cache__guess(&ra->cache, ip);
			return RUNAHEAD_END_LIMIT;
		}

		ra->end = run_block(ra, block);
		if (ra->end != RUNAHEAD_RUNNING)
			break;
		ra->instructions += block->nr_insns;

		if (block->end == RA_BLOCK_BRANCHES && ra->cpu.taken) {
			ra->end = take_branch(ra, block, branch);
			break;
		}
		ra->cpu.regs[RA_BLOCK_IP] = ip + block->size;
		ra->guess = &block->next[0];
	}
	return ra->end;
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
	return ra->instructions;
}

void runahead__syscall(const struct runahead *ra, struct syscall *call)
{
	const u64 *regs = ra->cpu.regs;

	*call = (struct syscall) {
		.nr	= ra->syscall_nr,
		.ip	= regs[RA_BLOCK_IP],
		.args	= { regs[RA_RDI], regs[RA_RSI], regs[RA_RDX],
			    regs[RA_R10], regs[RA_R8], regs[RA_R9] },
	};
}

bool runahead__has_guessed(const struct runahead *ra)
{
	return ra->has_guessed || ra->shadow.has_clock;
}
