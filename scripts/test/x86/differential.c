// SPDX-License-Identifier: GPL-2.0
/*
 * differential NAME user|user32|kernel FILE: run every instruction in FILE
 * through the old and the new drivers, under every filter, and print TAP.
 *
 * What an entry should become is worked out from the old decoder, the named
 * corrections below and the manual's rules. The new drivers must give exactly
 * that. Wherever the old ones differ, an enum reason must explain it.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#include "lbr.h"

/* For decode_branch_type(). */
#include "old.h"
#include "old-common.c"

#define KINDS	(BR(ANY) | BR(COND) | BR(ANY_CALL) | BR(CALL) | BR(IND_CALL) | \
		 BR(ANY_RETURN) | BR(IND_JUMP) | BR(ABORT_TX))
#define TX	(BR(IN_TX) | BR(NO_TX))

#define MIN_INSNS	100000
#define MAX_SHOWN	10

enum reason {
	MODE32, VECTOR, NEW_INSN, CUT_SHORT, TX_TYPE, INTERRUPT, INT_IS_IRQ, ANY_KEEPS, TX_HONOURED,
	NO_KIND, NR_REASONS
};

static const char * const reason_names[NR_REASONS] = {
	[MODE32]	= "fault: 32-bit code was decoded as 64-bit",
	[VECTOR]	= "fault: a vector instruction was taken for a branch",
	[NEW_INSN]	= "fault: ERETU, ERETS, UIRET, INT1 or a hypercall was not known",
	[CUT_SHORT]	= "fault: an instruction cut short was misread",
	[TX_TYPE]	= "fault: in_tx or no_tx spoilt the type",
	[INTERRUPT]	= "fault: an interrupt was taken for the branch at it or after it",
	[INT_IS_IRQ]	= "rule: INT n and INT3 have the type IRQ",
	[ANY_KEEPS]	= "rule: \"any\" keeps what is not a known branch",
	[TX_HONOURED]	= "rule: a filter is never ignored (in_tx or no_tx with any,u,k)",
	[NO_KIND]	= "rule: a request with no kind means \"any\"",
};

/* What is at an address, and the reasons why the old code may think otherwise. */
struct truth {
	u64	target;		/* of a direct branch */
	u8	type;
	u8	offset;		/* of the branch, if it is fused */
	bool	calls_next;
	u16	reasons;
};

struct site {
	const u8	*code;
	struct truth	plain, fused;
};

static const u64 words[PERF_BR_MAX] = {
	[PERF_BR_COND]		= BR(COND),
	[PERF_BR_IND]		= BR(IND_JUMP),
	[PERF_BR_CALL]		= BR(ANY_CALL) | BR(CALL),
	[PERF_BR_IND_CALL]	= BR(ANY_CALL) | BR(IND_CALL),
	[PERF_BR_SYSCALL]	= BR(ANY_CALL),
	[PERF_BR_IRQ]		= BR(ANY_CALL),
	[PERF_BR_RET]		= BR(ANY_RETURN),
	[PERF_BR_SYSRET]	= BR(ANY_RETURN),
	[PERF_BR_ERET]		= BR(ANY_RETURN),
};

static unsigned long compared, unexplained, explained[NR_REASONS];

static u8 newly_known(const u8 *code)
{
	static const struct {
		const char	*code;
		u8		type;
	} insns[] = {
		{ "\xf3\x0f\x01\xca", PERF_BR_ERET }, { "\xf2\x0f\x01\xca", PERF_BR_ERET },
		{ "\xf3\x0f\x01\xec", PERF_BR_ERET }, { "\xf1", PERF_BR_IRQ },
		{ "\x0f\x01\xc1", PERF_BR_SYSCALL }, { "\x0f\x01\xd9", PERF_BR_SYSCALL },
	};

	for (size_t i = 0; i < ARRAY_SIZE(insns); i++) {
		if (!memcmp(code, insns[i].code, strlen(insns[i].code)))
			return insns[i].type;
	}
	return PERF_BR_UNKNOWN;
}

static int old_decode(const u8 *code, bool is_64bit, struct insn *insn)
{
	int class;

	insn_init(insn, code, MAX_INSN_SIZE, is_64bit);
	class = decode_branch_type(insn);
	if (insn_get_length(insn))
		insn->length = 0;
	return class;
}

static u64 direct_target(const u8 *code, const struct insn *insn)
{
	u8 opcode = insn->opcode.bytes[0];
	u64 target = opcode == 0x9a || opcode == 0xea ? 0 : (u64)code + insn->length;

	target += insn->immediate.value;
	if (!machine.task_is_32bit)
		return target;
	return insn->opnd_bytes == 2 ? (u16)target : (u32)target;
}

/* Adds the instruction at truth->offset to @truth, and returns its length. */
static int examine(const u8 *code, struct truth *truth)
{
	struct insn insn, insn64;
	int class = old_decode(code, !machine.task_is_32bit, &insn);

	if (class != old_decode(code, true, &insn64) || insn.length != insn64.length)
		truth->reasons |= BIT(MODE32);
	if (truth->offset + insn.length > MAX_INSN_SIZE)
		truth->reasons |= BIT(CUT_SHORT);

	truth->calls_next = class == X86_BR_ZERO_CALL;
	truth->type = common_branch_type(class);
	if (insn_is_avx(&insn) && class != X86_BR_NONE) {
		truth->reasons |= BIT(VECTOR);
		truth->type = PERF_BR_UNKNOWN;
	} else if (class == X86_BR_INT) {
		truth->reasons |= BIT(INT_IS_IRQ);
		truth->type = PERF_BR_IRQ;
	} else if (newly_known(code)) {
		truth->reasons |= BIT(NEW_INSN);
		truth->type = newly_known(code);
	}
	if (truth->type == PERF_BR_UNCOND || truth->type == PERF_BR_COND ||
	    truth->type == PERF_BR_CALL)
		truth->target = direct_target(code, &insn);
	return insn.length;
}

static struct truth search_fused(const u8 *code)
{
	struct truth truth = {};

	while (truth.offset < MAX_INSN_SIZE) {
		int len = examine(code + truth.offset, &truth);

		if (truth.type)
			return truth;
		if (!len)
			break;
		truth.offset += len;
	}

	/* The old search ran off the end of what it had read, and moved the source there. */
	return (struct truth){ .reasons = truth.reasons | BIT(CUT_SHORT) };
}

static struct truth truth_of(enum model model, const struct site *site,
			     const struct perf_branch_entry *entry)
{
	struct truth truth = model == LBR_V2 ? site->fused : site->plain;
	bool enters_kernel = !kernel_ip(entry->from) && kernel_ip(entry->to);
	bool elsewhere = truth.target && truth.target != entry->to;

	if (entry->abort)
		return (struct truth){};
	if (truth.offset ? elsewhere || enters_kernel : elsewhere && kernel_ip(entry->from))
		truth = (struct truth){ .reasons = truth.reasons | BIT(INTERRUPT) };
	if (enters_kernel && truth.type != PERF_BR_SYSCALL)
		truth.type = PERF_BR_IRQ;
	if (truth.type != PERF_BR_CALL)
		truth.calls_next = false;
	return truth;
}

static bool should_pass(enum model model, u64 filter, const struct perf_branch_entry *entry,
			const struct truth *truth)
{
	if (!(filter & (kernel_ip(entry->to) ? BR(KERNEL) : BR(USER))) ||
	    (kernel_ip(entry->from) && !(filter & BR(KERNEL))) ||
	    ((filter & TX) && !(filter & (entry->in_tx ? BR(IN_TX) : BR(NO_TX)))))
		return false;

	if (filter & (entry->abort ? BR(ABORT_TX) : words[truth->type]))
		return true;
	if (filter & BR(CALL_STACK))
		return truth->type == PERF_BR_RET || truth->type == PERF_BR_IND_CALL ||
		       (truth->type == PERF_BR_CALL && (!truth->calls_next || model == ARCH_LBR));
	return (filter & BR(ANY)) || !(filter & KINDS);
}

static unsigned int reasons_for(u64 filter, const struct truth *truth)
{
	unsigned int reasons = truth->reasons;

	if ((filter & TX) && (filter & BR(TYPE_SAVE)) &&
	    (truth->type == PERF_BR_IND || truth->calls_next))
		reasons |= BIT(TX_TYPE);
	if ((filter & BR(ANY)) && !truth->type)
		reasons |= BIT(ANY_KEEPS);
	if ((filter & TX) && !(~filter & (BR(ANY) | BOTH_LEVELS)) && !(filter & BR(TYPE_SAVE)))
		reasons |= BIT(TX_HONOURED);
	if (!(filter & (KINDS | BR(CALL_STACK))))
		reasons = BIT(NO_KIND);
	return reasons;
}

/* Filters @in. An entry that passes keeps its index in @out, and the others are zeroed. */
static bool run(enum age age, enum model model, u64 filter, const struct perf_branch_entry *in,
		unsigned int nr, struct perf_branch_entry *out)
{
	const struct perf_branch_entry *entries;
	const struct perf_branch_stack *stack;
	struct perf_event event;

	if (lbr_open(age, model, filter, &event))
		return false;
	stack = lbr_sample(in, nr);
	entries = stack->entries;

	memset(out, 0, nr * sizeof(*out));
	for (unsigned int i = 0; i < stack->nr; i++) {
		if (i && entries[i].reserved <= entries[i - 1].reserved)
			errx(1, "entries are out of order");
		out[entries[i].reserved] = entries[i];
	}
	return true;
}

/* The targets and transaction flags with which each site is tried. */
enum variant { AS_TAKEN, SAME_LEVEL, OTHER_LEVEL, IN_TX, ABORTED, NR_VARIANTS };

static u64 entry_target(enum model model, enum variant variant, const struct site *site)
{
	u64 target = model == LBR_V2 ? site->fused.target : site->plain.target;

	if (target && variant != SAME_LEVEL && variant != OTHER_LEVEL)
		return target;
	return kernel_ip((u64)site->code) != (variant == OTHER_LEVEL) ? -4096 : 4096;
}

static void compare_stack(enum model model, u64 filter, enum variant variant,
			  const struct site *sites, unsigned int nr)
{
	struct perf_branch_entry in[MAX_LBR_ENTRIES], old[MAX_LBR_ENTRIES], new[MAX_LBR_ENTRIES];
	struct truth truths[MAX_LBR_ENTRIES];

	for (unsigned int i = 0; i < nr; i++) {
		in[i] = (struct perf_branch_entry){
			.from		= (u64)sites[i].code,
			.to		= entry_target(model, variant, &sites[i]),
			.in_tx		= variant >= IN_TX,
			.abort		= variant == ABORTED,
			.reserved	= i,
		};
		truths[i] = truth_of(model, &sites[i], &in[i]);
		if (model == ARCH_LBR)
			in[i].type = arch_lbr_type(truths[i].type);
	}
	if (!run(OLD, model, filter, in, nr, old))
		return;
	if (!run(NEW, model, filter, in, nr, new))
		errx(1, "%s no longer accepts the filter %#lx", model_names[model], filter);
	if (model == ARCH_LBR)
		filter |= BR(TYPE_SAVE);

	for (unsigned int i = 0; i < nr; i++, compared++) {
		unsigned int reasons = reasons_for(filter, &truths[i]);
		bool same = !memcmp(&old[i], &new[i], sizeof(old[i]));
		struct perf_branch_entry want = {};

		if (should_pass(model, filter, &in[i], &truths[i])) {
			want = in[i];
			want.from += truths[i].offset;
			want.type = filter & BR(TYPE_SAVE) ? truths[i].type : 0;
		}

		if (!memcmp(&new[i], &want, sizeof(want)) && (same || reasons)) {
			if (!same)
				explained[__ffs(reasons)]++;
		} else if (unexplained++ < MAX_SHOWN) {
			printf("# %s, filter %#lx, variant %d, code %016lx: ", model_names[model],
			       filter, variant, __builtin_bswap64(*(const u64 *)sites[i].code));
			printf("old %#llx/%d, new %#llx/%d, expected %#llx/%d\n", old[i].from,
			       old[i].type, new[i].from, new[i].type, want.from, want.type);
		}
	}
}

static void compare(enum model model, u64 filter, enum variant variant,
		    const struct site *sites, size_t nr)
{
	for (size_t i = 0; i < nr; i += MAX_LBR_ENTRIES)
		compare_stack(model, filter, variant, sites + i,
			      min(nr - i, (size_t)MAX_LBR_ENTRIES));
}

static void compare_each_word(enum model model, u64 level, const struct site *sites, size_t nr)
{
	const u64 all = KINDS | TX | BR(CALL_STACK);

	for (u64 word = 1; word <= all; word <<= 1) {
		if (word & all)
			compare(model, word | (word & TX ? BR(ANY) : 0) | level | BR(TYPE_SAVE),
				AS_TAKEN, sites, nr);
	}
}

static void compare_combinations(enum model model, const struct site *sites, size_t nr)
{
	const u64 all = KINDS | TX | BOTH_LEVELS | BR(CALL_STACK) | BR(TYPE_SAVE);

	for (u64 filter = all; filter; filter = (filter - 1) & all) {
		if (!(filter & BOTH_LEVELS))
			continue;
		for (int variant = 0; variant < (model == LBR_V2 ? IN_TX : NR_VARIANTS); variant++)
			compare(model, filter, variant, sites, nr);
	}
}

static size_t find_sites(struct text text, struct site *sites)
{
	struct site *site = sites;

	for (const u8 *code = text.start; code < text.start + text.size; site++) {
		*site = (struct site){ .code = code, .fused = search_fused(code) };
		code += examine(code, &site->plain) ?: 1;
	}
	return site - sites;
}

static bool same_truth(const struct truth *a, const struct truth *b)
{
	return a->type == b->type && a->calls_next == b->calls_next && a->reasons == b->reasons &&
	       !a->offset == !b->offset;
}

/* Keeps one site of each group that same_truth() cannot tell apart. */
static size_t keep_distinct(struct site *sites, size_t nr)
{
	size_t kept = 0, j;

	for (size_t i = 0; i < nr; i++) {
		for (j = 0; j < kept; j++) {
			if (same_truth(&sites[i].plain, &sites[j].plain) &&
			    same_truth(&sites[i].fused, &sites[j].fused))
				break;
		}
		if (j == kept)
			sites[kept++] = sites[i];
	}
	return kept;
}

int main(int argc, char **argv)
{
	size_t nr, distinct;
	struct site *sites;
	struct text text;
	bool in_kernel;

	if (argc != 4)
		errx(2, "usage: differential NAME user|user32|kernel FILE");
	in_kernel = !strcmp(argv[2], "kernel");
	machine.task_is_32bit = !strcmp(argv[2], "user32");
	text = text_from_file(argv[3], in_kernel);
	sites = calloc(text.size, sizeof(*sites));
	if (!sites)
		err(1, "calloc");

	nr = find_sites(text, sites);
	compare_each_word(SKYLAKE, in_kernel ? BR(KERNEL) : BR(USER), sites, nr);
	compare_each_word(LBR_V2, in_kernel ? BR(KERNEL) : BR(USER), sites, nr);
	distinct = keep_distinct(sites, nr);
	for (enum model model = SKYLAKE; model <= LBR_V2; model++)
		compare_combinations(model, sites, distinct);

	printf("# %zu instructions under each word, %zu under every combination: %lu entries\n",
	       nr, distinct, compared);
	for (int i = 0; i < NR_REASONS; i++) {
		if (explained[i])
			printf("# %9lu differ by %s\n", explained[i], reason_names[i]);
	}
	printf("# %9lu unexplained\n", unexplained);
	printf("%sok x86 old against new: every difference in %s is explained\n",
	       unexplained || nr < MIN_INSNS ? "not " : "", argv[1]);
	return 0;
}
