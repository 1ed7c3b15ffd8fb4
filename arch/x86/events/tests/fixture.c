// SPDX-License-Identifier: GPL-2.0
/*
 * The fixture and the common cases of the x86 branch stack drivers' KUnit suites.
 */
#include <linux/mman.h>
#include <linux/uaccess.h>

#include <asm/vsyscall.h>

#include "../branch.h"
#include "../perf_event.h"
#include "fixture.h"

#define INSN_ROOM	8
#define USER_SLOT	64
#define NOP		0x90

/*
 * Assembles an instruction into kernel text and gives its address. The bytes are the
 * immediate of a MOVABS, so they never run and objtool does not check them.
 */
#define KERNEL_TEXT(insn) ({							\
	u64 addr;								\
										\
	asm volatile(".byte 0x48, 0xb8\n1: " insn "\n.org 1b + %c1, %c2\n"	\
		     "lea 1b(%%rip), %0"					\
		     : "=a" (addr) : "i" (INSN_ROOM), "i" (NOP));		\
	addr;									\
})

static void assemble(u64 *addr)
{
	addr[TEST_JMP]		= KERNEL_TEXT("jmp 1b");
	addr[TEST_JCC]		= KERNEL_TEXT("jne 1b");
	addr[TEST_LOOP]		= KERNEL_TEXT("loop 1b");
	addr[TEST_IND_JMP]	= KERNEL_TEXT("jmp *%%r8");
	addr[TEST_CALL]		= KERNEL_TEXT("call 1b");
	addr[TEST_CALL_NEXT]	= KERNEL_TEXT("call 2f\n2:");
	addr[TEST_IND_CALL]	= KERNEL_TEXT("call *8(%%rbx)");
	addr[TEST_RET]		= KERNEL_TEXT("ret");
	addr[TEST_FAR_RET]	= KERNEL_TEXT("lretq");
	addr[TEST_SYSCALL]	= KERNEL_TEXT("syscall");
	addr[TEST_VMCALL]	= KERNEL_TEXT("vmcall");
	addr[TEST_SYSRET]	= KERNEL_TEXT("sysretq");
	addr[TEST_INT80]	= KERNEL_TEXT("int $0x80");
	addr[TEST_INT1]		= KERNEL_TEXT(".byte 0xf1");
	addr[TEST_IRET]		= KERNEL_TEXT("iretq");
	addr[TEST_ERETU]	= KERNEL_TEXT(".byte 0xf3, 0x0f, 0x01, 0xca");
	addr[TEST_ERETS]	= KERNEL_TEXT(".byte 0xf2, 0x0f, 0x01, 0xca");
	addr[TEST_UIRET]	= KERNEL_TEXT(".byte 0xf3, 0x0f, 0x01, 0xec");
	addr[TEST_VZEROUPPER]	= KERNEL_TEXT("vzeroupper");
	addr[TEST_VPOR]		= KERNEL_TEXT("vpor %%ymm0, %%ymm1, %%ymm2");
	addr[TEST_VCMPPS]	= KERNEL_TEXT("vcmpps $0, %%ymm0, %%ymm1, %%ymm2");
	addr[TEST_VPSUBSB]	= KERNEL_TEXT("vpsubsb %%ymm0, %%ymm1, %%ymm2");
}

const struct branch_test_label branch_test_labels[TEST_NR_INSNS] = {
	[TEST_JMP]		= { PERF_BR_UNCOND,	0 },
	[TEST_JCC]		= { PERF_BR_COND,	BR(COND) },
	[TEST_LOOP]		= { PERF_BR_COND,	BR(COND) },
	[TEST_IND_JMP]		= { PERF_BR_IND,	BR(IND_JUMP) },
	[TEST_CALL]		= { PERF_BR_CALL,	BR(ANY_CALL) | BR(CALL) },
	[TEST_CALL_NEXT]	= { PERF_BR_CALL,	BR(ANY_CALL) | BR(CALL) },
	[TEST_IND_CALL]		= { PERF_BR_IND_CALL,	BR(ANY_CALL) | BR(IND_CALL) },
	[TEST_RET]		= { PERF_BR_RET,	BR(ANY_RETURN) },
	[TEST_FAR_RET]		= { PERF_BR_RET,	BR(ANY_RETURN) },
	[TEST_SYSCALL]		= { PERF_BR_SYSCALL,	BR(ANY_CALL) },
	[TEST_VMCALL]		= { PERF_BR_SYSCALL,	BR(ANY_CALL) },
	[TEST_SYSRET]		= { PERF_BR_SYSRET,	BR(ANY_RETURN) },
	[TEST_INT80]		= { PERF_BR_IRQ,	BR(ANY_CALL) },
	[TEST_INT1]		= { PERF_BR_IRQ,	BR(ANY_CALL) },
	[TEST_IRET]		= { PERF_BR_ERET,	BR(ANY_RETURN) },
	[TEST_ERETU]		= { PERF_BR_ERET,	BR(ANY_RETURN) },
	[TEST_ERETS]		= { PERF_BR_ERET,	BR(ANY_RETURN) },
	[TEST_UIRET]		= { PERF_BR_ERET,	BR(ANY_RETURN) },
};

static struct x86_pmu saved_pmu;

static void restore_pmu(void *unused)
{
	x86_pmu = saved_pmu;
}

static void release_event(void *event)
{
	perf_event_release_kernel(event);
}

static struct perf_event *create_dummy_event(struct kunit *test)
{
	struct perf_event_attr attr = {
		.size		= sizeof(attr),
		.type		= PERF_TYPE_SOFTWARE,
		.config		= PERF_COUNT_SW_DUMMY,
		.disabled	= 1,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);

	KUNIT_ASSERT_NOT_ERR_OR_NULL(test, event);
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, release_event, event), 0);
	return event;
}

static u64 put_user_text(struct kunit *test, u64 addr, const void *code, size_t size)
{
	KUNIT_ASSERT_EQ(test, copy_to_user(u64_to_user_ptr(addr), code, size), 0);
	return addr;
}

/* Writes code that ends where the readable mapping does. */
static u64 put_last_text(struct kunit *test, const char *code, size_t size)
{
	struct branch_test *t = test->priv;

	return put_user_text(test, t->user_end - size, code, size);
}

int branch_test_init(struct kunit *test, const struct branch_test_driver *driver)
{
	struct branch_test *t;
	unsigned long page;
	u8 slot[USER_SLOT];

	if (x86_pmu.handle_irq)
		kunit_skip(test, "the machine has a PMU, whose driver is in use");

	saved_pmu = x86_pmu;
	KUNIT_ASSERT_EQ(test, kunit_add_action_or_reset(test, restore_pmu, NULL), 0);
	x86_pmu.lbr_nr = MAX_LBR_ENTRIES;

	t = kunit_kzalloc(test, sizeof(*t), GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, t);
	test->priv = t;
	t->driver = driver;
	t->user_cs = __USER_CS;
	t->dummy = create_dummy_event(test);

	/* The second page is never touched, so an NMI cannot read it. */
	page = kunit_vm_mmap(test, NULL, 0, 2 * PAGE_SIZE, PROT_READ | PROT_WRITE | PROT_EXEC,
			     MAP_ANONYMOUS | MAP_PRIVATE, 0);
	KUNIT_ASSERT_TRUE(test, page && page < TASK_SIZE);
	t->user_end = page + PAGE_SIZE;

	assemble(t->kernel);
	memset(slot, NOP, sizeof(slot));
	for (int i = 0; i < TEST_NR_INSNS; i++) {
		memcpy(slot, (void *)t->kernel[i], INSN_ROOM);
		t->user[i] = put_user_text(test, page + i * USER_SLOT, slot, sizeof(slot));
	}
	return 0;
}

struct perf_branch_entry *branch_test_add(struct kunit *test, u64 from, u64 to)
{
	struct branch_test *t = test->priv;

	KUNIT_ASSERT_LT(test, t->nr_in, ARRAY_SIZE(t->in));
	t->in[t->nr_in] = (struct perf_branch_entry){ .from = from, .to = to };
	return &t->in[t->nr_in++];
}

struct perf_branch_entry *branch_test_add_insn(struct kunit *test, const u64 *text,
					       enum branch_test_insn insn)
{
	/* TEST_CALL_NEXT leads to the next instruction, and other direct branches to themselves. */
	return branch_test_add(test, text[insn], text[insn] + (insn == TEST_CALL_NEXT ? 5 : 0));
}

int branch_test_open(struct kunit *test, struct perf_event *event, u64 filter)
{
	struct branch_test *t = test->priv;

	memset(event, 0, sizeof(*event));
	event->attr.sample_type = PERF_SAMPLE_BRANCH_STACK;
	event->attr.sample_max_stack = MAX_LBR_ENTRIES;
	event->attr.branch_sample_type = filter;
	event->group_leader = event;
	event->pmu = t->dummy->pmu;
	event->pmu_ctx = t->dummy->pmu_ctx;
	/* Pretend that it has run: for a new event, the driver resets MSRs that we lack. */
	event->total_time_running = 1;
	return t->driver->setup(event);
}

int branch_test_setup(struct kunit *test, u64 filter)
{
	struct branch_test *t = test->priv;

	return branch_test_open(test, &t->event, filter);
}

void branch_test_join(struct kunit *test, struct perf_event *event)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct branch_test *t = test->priv;

	cpuc->event_list[cpuc->n_events++] = event;
	t->driver->add(event);
}

void branch_test_leave(struct kunit *test)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct branch_test *t = test->priv;

	t->driver->del(cpuc->event_list[--cpuc->n_events]);
}

void branch_test_read(struct kunit *test)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct branch_test *t = test->priv;

	memcpy(cpuc->lbr_entries, t->in, sizeof(t->in));
	cpuc->lbr_stack.nr = t->nr_in;
	cpuc->lbr_stack.hw_idx = 0;
	if (t->driver->read)
		t->driver->read(cpuc);
}

unsigned int branch_test_save(struct kunit *test, struct perf_event *event)
{
	struct pt_regs *regs = current_pt_regs();
	struct branch_test *t = test->priv;
	struct perf_sample_data data;
	u16 cs = regs->cs;

	perf_sample_data_init(&data, 0, 0);
	regs->cs = t->user_cs;
	t->driver->save(&data, this_cpu_ptr(&cpu_hw_events), event);
	regs->cs = cs;

	memcpy(t->out, data.br_stack->entries, data.br_stack->nr * sizeof(*t->out));
	t->hw_idx = data.br_stack->hw_idx;
	return data.br_stack->nr;
}

unsigned int branch_test_run(struct kunit *test, u64 filter)
{
	struct branch_test *t = test->priv;
	unsigned int nr;

	KUNIT_ASSERT_EQ_MSG(test, branch_test_setup(test, filter), 0, "filter %#llx", filter);

	guard(irqsave)();
	branch_test_join(test, &t->event);
	branch_test_read(test);
	nr = branch_test_save(test, &t->event);
	branch_test_leave(test);
	return nr;
}

/* Check what @filter keeps, given that raw entry i was made by labelled instruction i. */
static void expect_labelled(struct kunit *test, u64 filter)
{
	unsigned int kept = branch_test_run(test, filter), nr = 0;
	struct branch_test *t = test->priv;

	for (int i = 0; i < t->nr_in; i++) {
		struct perf_branch_entry want = t->in[i];

		if ((filter & KIND_WORDS) && !(filter & (BR(ANY) | branch_test_labels[i].words)))
			continue;
		if (filter & BR(TYPE_SAVE))
			want.type = branch_test_labels[i].type;
		KUNIT_ASSERT_TRUE_MSG(test, !memcmp(&t->out[nr++], &want, sizeof(want)),
				      "filter %#llx, instruction %d", filter, i);
	}
	KUNIT_ASSERT_EQ_MSG(test, kept, nr, "filter %#llx", filter);
}

static void expect_every_kind(struct kunit *test, const u64 *text, unsigned int nr, u64 level)
{
	struct branch_test *t = test->priv;
	u64 kinds = 0;

	t->nr_in = 0;
	for (int i = 0; i < nr; i++)
		branch_test_add_insn(test, text, i)->cycles = i + 1;

	do {
		expect_labelled(test, kinds | level | BR(TYPE_SAVE));
		expect_labelled(test, kinds | BR_BOTH);
		kinds = (kinds - KIND_WORDS) & KIND_WORDS;	/* the next subset */
	} while (kinds);
}

void branch_test_kinds(struct kunit *test)
{
	struct branch_test *t = test->priv;

	expect_every_kind(test, t->user, TEST_NR_INSNS, BR(USER));

	/*
	 * Leave out the kernel's non-branches if the driver looks for fused branches:
	 * its search would run past them into the compiler's code.
	 */
	expect_every_kind(test, t->kernel, t->driver->fused ? TEST_NR_BRANCHES : TEST_NR_INSNS,
			  BR(KERNEL));
}

void branch_test_levels(struct kunit *test)
{
	struct branch_test *t = test->priv;

	branch_test_add(test, t->user[TEST_JMP], t->user[0]);
	branch_test_add(test, t->kernel[TEST_SYSRET], t->user[0]);
	branch_test_add(test, t->kernel[TEST_JMP], t->kernel[0]);
	branch_test_add(test, t->user[TEST_SYSCALL], t->kernel[0]);
	branch_test_add(test, 0, 0);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR_BOTH), 4);
	KUNIT_EXPECT_EQ(test, (int)t->out[0].priv, PERF_BR_PRIV_UNKNOWN);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR(USER) | BR(HV)), 1);
	KUNIT_EXPECT_EQ(test, t->out[0].from, t->user[TEST_JMP]);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR(KERNEL)), 2);
	KUNIT_EXPECT_MEMEQ(test, &t->out[0], &t->in[2], 2 * sizeof(t->out[0]));

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR_BOTH | BR(PRIV_SAVE)), 4);
	for (int i = 0; i < 4; i++)
		KUNIT_EXPECT_EQ(test, (int)t->out[i].priv,
				i < 2 ? PERF_BR_PRIV_USER : PERF_BR_PRIV_KERNEL);
}

void branch_test_interrupt(struct kunit *test)
{
	struct branch_test *t = test->priv;

	branch_test_add(test, t->user[TEST_JCC], t->kernel[0]);
	branch_test_add(test, t->user[TEST_VPOR], t->kernel[0]);
	branch_test_add(test, t->user[TEST_SYSCALL], t->kernel[0]);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(COND) | BR_BOTH), 0);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY_CALL) | BR_BOTH | BR(TYPE_SAVE)), 3);
	KUNIT_EXPECT_EQ(test, (int)t->out[0].type, PERF_BR_IRQ);
	KUNIT_EXPECT_EQ(test, (int)t->out[1].type, PERF_BR_IRQ);
	KUNIT_EXPECT_EQ(test, t->out[1].from, t->user[TEST_VPOR]);
	KUNIT_EXPECT_EQ(test, (int)t->out[2].type, PERF_BR_SYSCALL);

	/* Within the kernel, an interrupt shows only at a direct branch with another target. */
	t->nr_in = 0;
	branch_test_add(test, t->kernel[TEST_JCC], t->kernel[TEST_JMP]);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(COND) | BR_BOTH), 0);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR_BOTH | BR(TYPE_SAVE)), 1);
	KUNIT_EXPECT_MEMEQ(test, t->out, t->in, sizeof(t->in[0]));
}

void branch_test_unreadable(struct kunit *test)
{
	u8 *data = kunit_kmalloc(test, 1, GFP_KERNEL);
	struct branch_test *t = test->priv;

	KUNIT_ASSERT_NOT_NULL(test, data);
	*data = 0xc3;	/* RET, but not in text */

	branch_test_add(test, put_last_text(test, "\xe8\x00", 2), t->user[0]);
	branch_test_add(test, t->user_end, t->user[0]);
	branch_test_add(test, (u64)data, t->kernel[0]);
	branch_test_add(test, VSYSCALL_ADDR, t->kernel[0]);
	branch_test_add(test, -1ULL, t->kernel[0]);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, (KIND_WORDS & ~BR(ANY)) | BR_BOTH), 0);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR_BOTH | BR(TYPE_SAVE)), 5);
	KUNIT_EXPECT_MEMEQ(test, t->out, t->in, 5 * sizeof(t->in[0]));

	/* An instruction that ends exactly where the readable page does is still decoded. */
	put_last_text(test, "\x75\x00", 2);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(COND) | BR_BOTH), 1);
}

void branch_test_32bit_task(struct kunit *test)
{
	struct branch_test *t = test->priv;

	/* These bytes are a far call in 32-bit code, and invalid in 64-bit code. */
	branch_test_add(test, put_last_text(test, "\x9a\x00\x10\x00\x00\x23\x00", 7), t->user[0]);
	/* This jump has a REX prefix: kernel text must be decoded as 64-bit for any task. */
	branch_test_add(test, t->kernel[TEST_IND_JMP], t->kernel[0]);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(CALL) | BR(IND_JUMP) | BR_BOTH), 1);
	t->user_cs = __USER32_CS;
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(CALL) | BR(IND_JUMP) | BR_BOTH), 2);
	KUNIT_EXPECT_MEMEQ(test, t->out, t->in, 2 * sizeof(t->in[0]));
}

void branch_test_modifiers(struct kunit *test)
{
	const u64 any = BR(ANY) | BR_BOTH;
	struct branch_test *t = test->priv;

	branch_test_add(test, t->user[TEST_JCC], t->user[0])->mispred = 1;
	t->in[0].cycles = 7;

	KUNIT_EXPECT_EQ(test, branch_test_run(test, any | BR(NO_FLAGS) | BR(HW_INDEX)), 1);
	KUNIT_EXPECT_TRUE(test, !t->out[0].mispred && t->out[0].cycles == 7);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, any | BR(NO_CYCLES)), 1);
	KUNIT_EXPECT_TRUE(test, t->out[0].mispred && !t->out[0].cycles);
}

static noinline u64 address_of_call(void)
{
	barrier();
	return _RET_IP_ - 5;
}

/* Classify a call that the compiler emitted and that really ran, unlike those above. */
void branch_test_compiled_call(struct kunit *test)
{
	struct branch_test *t = test->priv;

	branch_test_add(test, address_of_call(), (u64)address_of_call);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(CALL) | BR(KERNEL) | BR(TYPE_SAVE)), 1);
	KUNIT_EXPECT_EQ(test, (int)t->out[0].type, PERF_BR_CALL);
}

void branch_test_fused(struct kunit *test)
{
	u64 kernel = KERNEL_TEXT("cmp %%rax, %%rbx\njne 1b"), user;
	struct branch_test *t = test->priv;

	/* VZEROUPPER, which has the opcode of a Jcc, then RET. */
	user = put_last_text(test, "\xc5\xf8\x77\xc3", 4);
	branch_test_add(test, kernel, kernel);
	branch_test_add(test, user, user);

	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(COND) | BR_BOTH), 1);
	KUNIT_EXPECT_EQ(test, t->out[0].from, kernel + 3);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY_RETURN) | BR_BOTH), 1);
	KUNIT_EXPECT_EQ(test, t->out[0].from, user + 3);

	/* Interrupts, just before a branch that goes elsewhere and before a system call. */
	t->nr_in = 0;
	branch_test_add(test, kernel, t->kernel[0]);
	branch_test_add(test, t->user[TEST_JCC] - 1, t->user[0]);
	branch_test_add(test, t->user[TEST_SYSCALL] - 1, t->kernel[0]);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(COND) | BR_BOTH), 0);
	KUNIT_EXPECT_EQ(test, branch_test_run(test, BR(ANY) | BR_BOTH), 3);
	KUNIT_EXPECT_MEMEQ(test, t->out, t->in, 3 * sizeof(t->in[0]));
}
