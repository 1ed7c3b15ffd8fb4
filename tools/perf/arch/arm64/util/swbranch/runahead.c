// SPDX-License-Identifier: GPL-2.0
/*
 * The loop of a burst: fetch an instruction from the copy's memory, and run it.
 * Documentation/admin-guide/branch-stacks/arm64.rst describes the method.
 */
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>

#include "ops.h"
#include "util/swbranch/memory/prefault.h"
#include "util/swbranch/native/code.h"
#include "util/swbranch/native/faults.h"

#define BULK_BUDGET	SZ_4M

/* A value of runahead::page that matches no pc, since it is not aligned. */
#define NO_PAGE		1

/**
 * struct runahead - the engine
 * @cpu: the copy
 * @end: what has ended this burst, if anything has
 * @has_guessed: see runahead__has_guessed()
 * @instructions: see runahead__instructions()
 * @call: see runahead__syscall()
 * @page: the address of the page from which the last instruction came
 * @code: our copy of it
 * @code_version: the shadow's code_version when @code was looked up
 * @sve_bytes: the vector length that this process has taken on, or 0
 * @prefaulted: the bytes of kept pages and stubs at the last prefault, plus 1
 * @state: the thread's registers
 * @ops: the instructions that have been met
 * @frames: the pages of the copy
 */
struct runahead {
	struct ra_cpu		cpu;
	enum runahead_end	end;
	bool			has_guessed;
	u64			instructions;
	struct syscall		call;
	u64			page;
	const u8		*code;
	u64			code_version;
	unsigned int		sve_bytes;
	size_t			prefaulted;
	const struct arch_state	*state;
	struct ra_ops		ops;
	u8			frames[RA_FRAMES_SIZE] __aligned(RA_PAGE_SIZE);
};

#define CHECK_OFFSET(field, offset)	\
	static_assert(offsetof(struct ra_cpu, field) == (offset), #offset " is out of date")

CHECK_OFFSET(nzcv, RA_CPU_NZCV);
CHECK_OFFSET(vectors.fpsr, RA_CPU_FPSR);
CHECK_OFFSET(vectors.fpcr, RA_CPU_FPCR);
CHECK_OFFSET(vectors.sve_bytes, RA_CPU_SVE_BYTES);
CHECK_OFFSET(vectors.p, RA_CPU_P);
CHECK_OFFSET(vectors.z, RA_CPU_Z);

/* RUNAHEAD_END_FAULT once an instruction has faulted in its stub. */
static enum runahead_end fault;

u64 *ra_faults__ip(ucontext_t *context)
{
	return (u64 *)&context->uc_mcontext.pc;
}

/* Skip the faulting instruction. The stub then returns normally, and our registers survive. */
u64 ra_faults__recover(u64 ip)
{
	WRITE_ONCE(fault, RUNAHEAD_END_FAULT);
	return ip + ARCH_INSN_BYTES;
}

struct runahead *runahead__new(void)
{
	struct runahead *ra = mmap(NULL, sizeof(*ra), PROT_READ | PROT_WRITE,
				   MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

	if (ra == MAP_FAILED)
		return NULL;
	if (!ra_code__map(RA_STUBS_SIZE, &ra->ops.writable, &ra->ops.runnable) ||
	    ra_faults__catch(ra->ops.runnable, RA_STUBS_SIZE)) {
		ra_code__unmap(RA_STUBS_SIZE, ra->ops.writable, ra->ops.runnable);
		munmap(ra, sizeof(*ra));
		return NULL;
	}

	ra->cpu.pac_mask = arm64_pac_mask();
	ra_shadow__init(&ra->cpu.shadow, ra->cpu.tlb, ra->frames);
	/* Touch the table now, so that no burst has to fault it in. */
	memset(ra->ops.slots, 0, sizeof(ra->ops.slots));
	ra_prefault(ra->frames, RA_FRAMES_SIZE, MADV_POPULATE_WRITE);
	runahead__prefault(ra);
	return ra;
}

void runahead__delete(struct runahead *ra)
{
	if (!ra)
		return;
	ra_faults__release();
	ra_tracee__exit(&ra->cpu.shadow.tracee);
	ra_code__unmap(RA_STUBS_SIZE, ra->ops.writable, ra->ops.runnable);
	munmap(ra, sizeof(*ra));
}

void runahead__prefault(struct runahead *ra)
{
	size_t used = ra->ops.nr_stubs * RA_STUB_SIZE;
	size_t grown = 1 + used + ra->cpu.shadow.kept.nr * RA_PAGE_SIZE;

	if (ra->prefaulted && grown - ra->prefaulted < RA_PREFAULT_SIZE / 8)
		return;
	ra->prefaulted = grown;
	ra_code__prefault(ra->ops.writable + used, ra->ops.runnable + used, RA_STUBS_SIZE - used);
	ra_kept__prefault(&ra->cpu.shadow.kept);
}

void runahead__select(struct runahead *ra, const struct ra_target *target)
{
	ra_shadow__start(&ra->cpu.shadow, target);
}

/* Native instructions run with this process's vector length, which must be the thread's. */
static bool take_vector_length(struct runahead *ra, unsigned int bytes)
{
	if (bytes && bytes != ra->sve_bytes)
		ra->sve_bytes = prctl(PR_SVE_SET_VL, bytes) & PR_SVE_VL_LEN_MASK;
	return bytes == ra->sve_bytes;
}

static enum runahead_end copy_registers(struct runahead *ra, const struct arch_state *state)
{
	const struct arm64_vectors *vectors = &state->vectors;
	struct ra_cpu *cpu = &ra->cpu;

	if (state->is_32bit)
		return RUNAHEAD_END_32BIT;

	memcpy(cpu->x, state->regs.regs, sizeof(state->regs.regs));
	cpu->x[REG_31] = state->regs.sp;
	cpu->pc = state->regs.pc;
	cpu->nzcv = state->regs.pstate & RA_FLAGS;
	memcpy(cpu->tls, state->tls, sizeof(cpu->tls));
	if (state->is_streaming || !take_vector_length(ra, vectors->sve_bytes))
		return RUNAHEAD_END_INSTRUCTION;

	memcpy(&cpu->vectors, vectors,
	       offsetof(struct arm64_vectors, z) + 32 * arm64_vectors__bytes(vectors));
	return RUNAHEAD_RUNNING;
}

void runahead__start(struct runahead *ra, const struct arch_state *state)
{
	ra->state = state;
	ra->has_guessed = false;
	ra->instructions = 0;
	ra->page = NO_PAGE;
	ra->cpu.exclusive = 0;
	ra->cpu.bulk_budget = BULK_BUDGET;
	WRITE_ONCE(fault, RUNAHEAD_RUNNING);
	ra->end = copy_registers(ra, state);
}

static enum runahead_end turn_page(struct runahead *ra)
{
	struct ra_cpu *cpu = &ra->cpu;

	if (cpu->pc % ARCH_INSN_BYTES)
		return RUNAHEAD_END_FAULT;

	ra->page = cpu->pc & -RA_PAGE_SIZE;
	ra->code = ra_shadow__code(&cpu->shadow, ra->page);
	ra->code_version = cpu->shadow.code_version;
	return ra->code ? RUNAHEAD_RUNNING : RUNAHEAD_END_MEMORY;
}

/* Is the pc aligned and in the page at hand, and has nothing been written to code since? */
static bool has_page(const struct runahead *ra)
{
	return (ra->cpu.pc & ~(u64)(RA_PAGE_SIZE - ARCH_INSN_BYTES)) == ra->page &&
	       ra->code_version == ra->cpu.shadow.code_version;
}

/*
 * The value of x7 after the system call, which ptrace hides at the call's stops. Only
 * rt_sigreturn() changes it.
 */
static u64 x7_after_call(struct runahead *ra)
{
	struct signal_frame {
		siginfo_t	info;
		ucontext_t	context;
	};
	u64 saved = offsetof(struct signal_frame, context.uc_mcontext.regs[7]), x7 = ra->cpu.x[7];

	if (ra->call.nr == __NR_rt_sigreturn)
		runahead__read(ra, ra->cpu.x[REG_31] + saved, &x7, sizeof(x7));
	return x7;
}

static void note_call(struct runahead *ra)
{
	ra->call.nr = (int)ra->cpu.x[8];
	memcpy(ra->call.args, ra->cpu.x, sizeof(ra->call.args));
	ra->call.hidden = x7_after_call(ra);
}

static enum runahead_end run_branch(struct runahead *ra, const struct ra_op *op,
				    struct runahead_branch **log)
{
	u64 from = ra->cpu.pc;
	enum runahead_end end;
	bool is_taken;

	end = ra_cpu__branch(&ra->cpu, op->insn, &op->desc, &is_taken);
	if (end == RUNAHEAD_END_SYSCALL)
		note_call(ra);
	if (!is_taken)
		return end;

	*(*log)++ = (struct runahead_branch) {
		.from		= from,
		.to		= ra->cpu.pc,
		.instructions	= ra->instructions,
		.kind		= op->desc.kind,
		.len		= op->desc.len,
		.conditional	= op->desc.conditional,
		.indirect	= op->desc.indirect,
	};
	return end;
}

static enum runahead_end run_one(struct runahead *ra, struct runahead_branch **log)
{
	enum runahead_end end = likely(has_page(ra)) ? RUNAHEAD_RUNNING : turn_page(ra);
	struct ra_cpu *cpu = &ra->cpu;
	const struct ra_op *op;

	if (end)
		return end;

	op = ra_ops__find(&ra->ops, ra_get(ra->code + cpu->pc % RA_PAGE_SIZE, ARCH_INSN_BYTES));
	ra->instructions++;
	if (likely(op->type == RA_OP_CALL)) {
		end = op->run(cpu, op->insn);
	} else if (op->type == RA_OP_BRANCH) {
		return run_branch(ra, op, log);
	} else if (op->type == RA_OP_VECTOR) {
		ra_cpu__run_vector(cpu, op->run);
	} else {
		ra->has_guessed = true;
		end = op->run(cpu, op->insn);
	}

	end = end ?: READ_ONCE(fault);
	if (!end)
		cpu->pc += ARCH_INSN_BYTES;
	return end;
}

enum runahead_end runahead__run(struct runahead *ra, u64 limit, struct runahead_branch *branches,
				unsigned int *nr)
{
	struct runahead_branch *log = branches, *full = branches + *nr;
	enum runahead_end end = ra->end;

	while (end == RUNAHEAD_RUNNING && log < full && ra->instructions < limit)
		end = run_one(ra, &log);

	ra->end = end;
	*nr = log - branches;
	return end ?: log < full ? RUNAHEAD_END_LIMIT : RUNAHEAD_RUNNING;
}

bool runahead__confirm(struct runahead *ra)
{
	return ra_shadow__confirm(&ra->cpu.shadow);
}

void runahead__regs(const struct runahead *ra, struct user_regs_struct *regs)
{
	memcpy(regs->regs, ra->cpu.x, sizeof(regs->regs));
	regs->sp = ra->cpu.x[REG_31];
	regs->pc = ra->cpu.pc;
	regs->pstate = (ra->state->regs.pstate & ~RA_FLAGS) | ra->cpu.nzcv;
}

const struct ra_cpu *runahead__cpu(const struct runahead *ra)
{
	return &ra->cpu;
}

size_t runahead__read(struct runahead *ra, u64 addr, void *buf, size_t size)
{
	return ra_shadow__read(&ra->cpu.shadow, ra_untagged(addr), buf, size);
}

u64 runahead__instructions(const struct runahead *ra)
{
	return ra->instructions;
}

void runahead__syscall(const struct runahead *ra, struct syscall *call)
{
	*call = ra->call;
	call->ip = ra->cpu.pc;
}

bool runahead__has_guessed(const struct runahead *ra)
{
	return ra->has_guessed || ra->cpu.shadow.has_clock;
}
