// SPDX-License-Identifier: GPL-2.0
/*
 * Give the engine and the real CPU the same instructions, registers and memory,
 * and compare all that they leave. The child's addresses are inaccessible in this
 * process, so an operand that the engine failed to redirect would fault.
 */
#include <cpuid.h>
#include <elf.h>
#include <linux/kernel.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "../../../../../arch/x86/include/asm/insn.h"
#include "../../util/swbranch/xstate.h"
#include "debug.h"
#include "encodings.h"
#include "tests/runahead/stepper.h"
#include "tests/tests.h"

#define RANDOM_CASES	30000
#define MAX_INSNS	4
#define PAGE		RA_PAGE_SIZE
/* x87, SSE, AVX and AVX-512 */
#define COMPONENTS	0xe7
#define XSAVE_HEADER	512

struct arena {
	u8	code[PAGE];
	u8	data[2 * PAGE];
	/* Where the epilogue saves what ptrace's general registers lack. */
	union {
		struct user_fpregs_struct fx;
		u8 saved[PAGE];
	};
};

/* The arena in this process, and in the child: there below 2 GB, for 32-bit addresses. */
static struct arena *ours, *theirs;
static struct user_regs_struct first_regs;
static union {
	struct user_fpregs_struct	fx;
	u8				bytes[4 * PAGE];
} xstate;
static struct iovec xstate_iov = { &xstate, sizeof(xstate) };
static unsigned int agreed, faulted;

struct trial {
	struct user_regs_struct	regs;
	u8			*start, *end;
	bool			branches;
	/* Has an instruction that the stepper cannot follow, so no branch may be added. */
	bool			unsteppable;
	/* The last instruction stores undefined bytes, or the address of an x87 instruction. */
	bool			vague_memory;
	u64			vague_flags;
	/* The last instruction loads random x87 state, whose reserved bits the CPU may change. */
	bool			vague_x87;
};

static void child(const void *arg __maybe_unused)
{
	size_t size = sizeof(*ours);

	if (mremap(ours, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, theirs) != theirs)
		return;
	memset(theirs, 0, sizeof(*theirs));
	mprotect(theirs->code, PAGE, PROT_READ | PROT_EXEC);
	machine__pause();
}

static u64 their_address(const void *p)
{
	return (u64)theirs + (p - (void *)ours);
}

/* Mostly aligned, and often at the boundary between the two pages or at the end of the last. */
static u64 random_pointer(void)
{
	u64 offset = random_below(4) ? random_below(2 * PAGE) : PAGE - random_below(64);

	if (!random_below(32))
		offset = 2 * PAGE - random_below(64);
	return (u64)theirs->data + (random_below(2) ? offset & -64 : offset);
}

static u64 random_value(void)
{
	switch (random_below(6)) {
	case 0:
		return random_u64();
	case 1:
		return (1ULL << random_below(64)) - random_below(2);
	case 2:
		return random_below(140) - 10;
	default:
		return random_pointer();
	}
}

static void clear_x87_padding(struct user_fpregs_struct *fx)
{
	/* An x87 register has ten of its sixteen bytes. */
	for (int i = 0; i < 8; i++)
		memset((u8 *)fx->st_space + 16 * i + 10, 0, 6);
}

static void randomise_xstate(void)
{
	struct user_fpregs_struct *fx = &xstate.fx;
	u64 components = ra_xstate__enabled() & COMPONENTS;
	static unsigned int sizes[8], offsets[8];
	unsigned int ecx, edx;

	random_fill(fx->st_space, sizeof(fx->st_space) + sizeof(fx->xmm_space));
	clear_x87_padding(fx);
	for (int i = 2; i < 8; i++) {
		if (components & 1 << i && !sizes[i])
			__cpuid_count(0xd, i, sizes[i], offsets[i], ecx, edx);
		random_fill(xstate.bytes + offsets[i], sizes[i]);
	}
	/* Small enough to be a gather's indices. */
	for (int i = 0; i < 64 && random_below(32); i++)
		fx->xmm_space[i] = i % 2 ? 0 : random_below(64);

	/* Any rounding, and now and then an exception unmasked. */
	fx->cwd = (0x37f | (random_u64() & 0xc00)) & ~(random_below(16) ? 0 : random_below(64));
	fx->swd = random_u64() & 0x7f00;
	fx->ftw = random_below(2) ? 0xff : random_below(256);
	fx->mxcsr = random_u64() & fx->mxcr_mask & 0xffff;
	fx->mxcsr |= random_below(16) ? 0x1f80 : 0;
	memcpy(xstate.bytes + XSAVE_HEADER, &components, sizeof(components));
}

static unsigned long long *general_register(struct user_regs_struct *r, int number)
{
	unsigned long long *regs[] = {
		&r->rax, &r->rcx, &r->rdx, &r->rbx, &r->rsp, &r->rbp, &r->rsi, &r->rdi,
		&r->r8, &r->r9, &r->r10, &r->r11, &r->r12, &r->r13, &r->r14, &r->r15,
	};

	return regs[number];
}

static void begin_trial(struct trial *t)
{
	*t = (struct trial) { .regs = first_regs };
	t->start = ours->code + random_below(PAGE / 2);
	t->end = t->start;
	t->regs.rip = their_address(t->start);
	t->regs.eflags = 0x202 | (random_u64() & (RA_FLAGS_STATUS | RA_FLAG_DF));
	t->regs.fs_base = random_below(4) * 64;
	t->regs.gs_base = random_below(4) * 64;
	for (int i = 0; i < 16; i++)
		*general_register(&t->regs, i) = random_value();
}

/* Point operand @mem into the data, since random addresses would nearly all fault. */
static void aim(struct trial *t, const struct ra_insn *insn, const ZydisDecodedOperandMem *mem)
{
	int base = ra_general_register(mem->base), index = ra_general_register(mem->index);
	u64 wanted = random_pointer();

	if (index >= 0) {
		*general_register(&t->regs, index) = random_below(16) * 8 - 64;
		wanted -= *general_register(&t->regs, index) * mem->scale;
	}
	if (base >= 0) {
		*general_register(&t->regs, base) = wanted - mem->disp.value;
		return;
	}
	if (mem->base != ZYDIS_REGISTER_NONE)
		wanted -= their_address(t->end) + insn->info.length;
	memcpy(t->end + insn->info.raw.disp.offset, &wanted, insn->info.raw.disp.size / 8);
}

/* Returns false if the trial can take no more. */
static bool add_insn(struct trial *t, const struct encoding *encoding)
{
	enum ra_treatment treatment;
	struct ra_op op = {};
	struct ra_insn insn;
	struct insn other;

	if (!ZYAN_SUCCESS(ra_insn__decode(&insn, encoding->bytes, sizeof(encoding->bytes))))
		return true;
	treatment = ra_insn__treatment(&insn, &op);
	if (treatment == RA_REFUSE || treatment == RA_SYSCALL || ra_op_is_guess(op.kind))
		return true;

	/* The stepper uses the kernel's decoder, which mishandles a misplaced REX prefix. */
	t->unsteppable |= insn_decode(&other, insn.bytes, insn.info.length, INSN_MODE_64) ||
			  other.length != insn.info.length || treatment == RA_INTERPRET;
	if (treatment == RA_BRANCH && t->unsteppable)
		return false;

	memcpy(t->end, insn.bytes, insn.info.length);
	for (int i = 0; i < insn.info.operand_count; i++) {
		if (insn.operands[i].type == ZYDIS_OPERAND_TYPE_MEMORY && random_below(16))
			aim(t, &insn, &insn.operands[i].mem);
	}
	t->end += insn.info.length;

	t->branches = treatment == RA_BRANCH;
	t->vague_memory = insn.info.mnemonic == ZYDIS_MNEMONIC_FNSTENV || op.kind >= RA_OP_FXSAVE;
	t->vague_x87 = op.kind == RA_OP_FXRSTOR || op.kind == RA_OP_XRSTOR;
	if (op.kind >= RA_OP_BT && op.kind <= RA_OP_BTC)
		t->vague_flags = insn.info.cpu_flags->undefined;
	return !t->branches && !t->vague_memory && !t->vague_flags;
}

static u8 *emit(u8 *at, const char *opcode, u32 value)
{
	return mempcpy(mempcpy(at, opcode, strlen(opcode)), &value, sizeof(value));
}

static void add_epilogue(const struct trial *t)
{
	u32 saved = their_address(ours->saved);
	u8 *at = t->end;

	/* mov %rax, ...; mov %rdx, ...; mov $COMPONENTS, %eax; mov $0, %edx; xsave64 saved */
	at = emit(at, "\x48\x89\x04\x25", saved + PAGE - 8);
	at = emit(at, "\x48\x89\x14\x25", saved + PAGE - 16);
	at = emit(at, "\xb8", COMPONENTS);
	at = emit(at, "\xba", 0);
	at = emit(at, "\x48\x0f\xae\x24\x25", saved);
	/* jmp 1f; 1: int3 */
	*emit(at, "\xe9", 0) = 0xcc;
}

static void clear_reserved_x87_bits(struct user_fpregs_struct *fx)
{
	fx->cwd &= 0x1f3f;
	/* The CPU works out "busy" and "error summary" from the other bits. */
	fx->swd &= 0x7f7f;
	fx->ftw &= 0xff;
	clear_x87_padding(fx);
}

static bool same_memory(struct stepper *s, const struct trial *t)
{
	static struct arena predicted;

	if (runahead__read(s->ra, (u64)theirs->data, predicted.data, 3 * PAGE) != 3 * PAGE)
		return false;
	/*
	 * Ignore the record of the last x87 instruction, which ran at another address
	 * in the engine, and XSTATE_BV, in which the CPU has some freedom.
	 */
	predicted.fx.fop = ours->fx.fop;
	predicted.fx.rip = ours->fx.rip;
	predicted.fx.rdp = ours->fx.rdp;
	predicted.saved[XSAVE_HEADER] = ours->saved[XSAVE_HEADER];
	if (t->vague_x87) {
		clear_reserved_x87_bits(&predicted.fx);
		clear_reserved_x87_bits(&ours->fx);
	}

	for (size_t i = t->vague_memory ? sizeof(ours->data) : 0; i < 3 * PAGE; i++) {
		u8 real = ((u8 *)ours)[PAGE + i], own = ((u8 *)&predicted)[PAGE + i];

		if (real != own) {
			pr_debug("data + %#zx is %#x, not %#x\n", i, real, own);
			return false;
		}
	}
	return true;
}

static bool agrees(struct stepper *s, const struct trial *t)
{
	struct user_regs_struct predicted;
	int sig;

	stepper__predict(s, 1);
	if (s->end == RUNAHEAD_END_FAULT && !t->branches) {
		faulted++;
		return stepper__resume(s, PTRACE_CONT) != SIGTRAP;
	}
	/* The engine may always give up. run_trials() checks that enough trials agree. */
	if (s->end != RUNAHEAD_RUNNING)
		return true;

	agreed++;
	if (t->branches)
		return stepper__check(s, 1);

	/* Have the engine copy both data pages now, before the child changes them. */
	runahead__regs(s->ra, &predicted);
	runahead__read(s->ra, (u64)theirs->data + PAGE - 1, &sig, 2);
	sig = stepper__resume(s, PTRACE_CONT);
	s->regs.rip--;
	return sig == SIGTRAP && stepper__same_regs(s, &predicted, t->vague_flags) &&
	       same_memory(s, t);
}

static bool run_trial(struct stepper *s, const struct trial *t)
{
	add_epilogue(t);
	random_fill(ours->data, sizeof(ours->data));
	for (size_t i = 0; i < sizeof(ours->data); i += 64)
		memcpy(ours->data + i, &(u64) { random_value() }, sizeof(u64));
	memset(ours->saved, 0, sizeof(ours->saved));
	randomise_xstate();

	/* Read the registers back: ptrace cannot set some flags that an earlier popf changed. */
	if (!ptrace(PTRACE_SETREGS, s->pid, NULL, &t->regs) &&
	    !ptrace(PTRACE_GETREGS, s->pid, NULL, &s->regs) &&
	    !ptrace(PTRACE_SETREGSET, s->pid, NT_X86_XSTATE, &xstate_iov) && agrees(s, t))
		return true;

	pr_debug("the CPU and the engine (%s) differ on", runahead__end_name(s->end));
	for (const u8 *at = t->start; at < t->end; at++)
		pr_debug(" %02x", *at);
	pr_debug("\n");
	return false;
}

static int run_trials(struct stepper *s)
{
	const struct encoding *forms;
	size_t nr = encodings__forms(&forms), failed = 0;

	first_regs = s->regs;
	TEST_ASSERT_VAL("no vector registers",
			!ptrace(PTRACE_GETREGSET, s->pid, NT_X86_XSTATE, &xstate_iov));

	for (size_t i = 0; i < 2 * nr + RANDOM_CASES && failed < 20; i++) {
		static const struct encoding cmp_eax_ecx = { { 0x39, 0xc8 } };
		struct encoding encoding;
		struct trial t;

		begin_trial(&t);
		/*
		 * Try each form alone, and then before a cmp. The cmp lets the engine
		 * clobber the flags, unless it knows that the form reads them.
		 */
		if (i < 2 * nr && add_insn(&t, &forms[i / 2]) && i % 2 && t.end > t.start)
			add_insn(&t, &cmp_eax_ecx);
		for (int n = 0; i >= 2 * nr && n < MAX_INSNS; n++) {
			encodings__random(&encoding);
			if (!add_insn(&t, &encoding))
				break;
		}
		failed += t.end > t.start && !run_trial(s, &t);
	}

	pr_debug("%u trials agree throughout, and %u fault in both\n", agreed, faulted);
	TEST_ASSERT_VAL("mismatch", !failed);
	TEST_ASSERT_VAL("too few were compared", agreed > RANDOM_CASES / 4);
	return TEST_OK;
}

static int test__random_states(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	/* Reserve a guard page on either side of the child's arena. */
	size_t reserved = sizeof(*theirs) + 2 * PAGE;
	u8 *hole = mmap(NULL, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_32BIT, -1, 0);
	int result = TEST_FAIL;
	struct stepper s;

	ours = mmap(NULL, sizeof(*ours), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	TEST_ASSERT_VAL("no memory", hole != MAP_FAILED && ours != MAP_FAILED);
	theirs = (void *)(hole + PAGE);

	if (stepper__init(&s, child, NULL))
		result = ra_xstate__enabled() ? run_trials(&s) : TEST_SKIP;
	stepper__exit(&s);
	munmap(hole, reserved);
	munmap(ours, sizeof(*ours));
	return result;
}

static struct test_case cases[] = {
	TEST_CASE_REASON("Run-ahead: random instructions and states", random_states,
			 "no XSAVE"),
	{ .name = NULL }
};

struct test_suite suite__runahead_random = {
	.desc = "Branch stacks: run-ahead against the CPU",
	.test_cases = cases,
};
