// SPDX-License-Identifier: GPL-2.0
#include <asm/hwcap2.h>
#include <cpuid.h>
#include <elf.h>
#include <linux/bits.h>
#include <linux/kernel.h>
#include <sched.h>
#include <string.h>
#include <sys/auxv.h>

#include "interpret.h"
#include "xstate.h"

/* Slow instructions have a budget, in bytes of bulk copying. This is one string step's cost. */
#define STEP_COST	128
/* The cost of cpuid, which traps in a virtual machine. */
#define CPUID_COST	2048
/* What user mode can change with popf, short of TF and AC: the status flags, DF, NT and ID. */
#define POPF_FLAGS	(RA_FLAGS_STATUS | RA_FLAG_DF | BIT(14) | BIT(21))
#define FLAG_AC		BIT(18)

static bool load(struct ra_shadow *shadow, u64 addr, unsigned int size, u64 *value)
{
	*value = 0;
	return ra_shadow__read(shadow, addr, value, size) == size;
}

static bool store(struct ra_shadow *shadow, u64 addr, unsigned int size, u64 value)
{
	return ra_shadow__write(shadow, addr, &value, size) == size;
}

static s64 sign_extend(u64 value, unsigned int size)
{
	return (s64)(value << (64 - 8 * size)) >> (64 - 8 * size);
}

static void set_register(struct ra_cpu *cpu, int reg, unsigned int size, u64 value)
{
	if (size == 4)
		cpu->regs[reg] = 0;
	memcpy(&cpu->regs[reg], &value, size);
}

#define CMP_AS(type)							\
	asm("cmp %2, %1; lahf; seto %%al"				\
	    : "=&a" (cpu->ah_of) : "q" ((type)a), "q" ((type)b) : "cc")

static void compare(struct ra_cpu *cpu, unsigned int size, u64 a, u64 b)
{
	if (size == 1)
		CMP_AS(u8);
	else if (size == 2)
		CMP_AS(u16);
	else if (size == 4)
		CMP_AS(u32);
	else
		CMP_AS(u64);
}

static bool string_step(const struct ra_op *op, struct ra_cpu *cpu, struct ra_shadow *shadow)
{
	s64 step = cpu->other_flags & RA_FLAG_DF ? -op->size : op->size;
	u64 *regs = cpu->regs, source = regs[RA_RAX], destination;

	if (op->kind != RA_OP_STOS && op->kind != RA_OP_SCAS) {
		if (!load(shadow, regs[RA_RSI], op->size, &source))
			return false;
		regs[RA_RSI] += step;
	}
	if (op->kind == RA_OP_LODS) {
		set_register(cpu, RA_RAX, op->size, source);
		return true;
	}

	if (op->kind == RA_OP_MOVS || op->kind == RA_OP_STOS) {
		if (!store(shadow, regs[RA_RDI], op->size, source))
			return false;
	} else {
		if (!load(shadow, regs[RA_RDI], op->size, &destination))
			return false;
		compare(cpu, op->size, source, destination);
	}
	regs[RA_RDI] += step;
	return true;
}

/* Do what lies within one page of a forward rep movs or rep stos. Returns how many elements. */
static u64 string_bulk(const struct ra_op *op, struct ra_cpu *cpu, struct ra_shadow *shadow)
{
	u64 *regs = cpu->regs, count = min(regs[RA_RCX], ra_left_in_page(regs[RA_RDI]) / op->size);
	u8 *from, *to;

	if ((op->kind != RA_OP_MOVS && op->kind != RA_OP_STOS) || cpu->other_flags & RA_FLAG_DF)
		return 0;
	to = ra_shadow__data(shadow, regs[RA_RDI], true);
	if (!to || !count)
		return 0;

	if (op->kind == RA_OP_STOS) {
		size_t size = count * op->size;

		memcpy(to, &regs[RA_RAX], op->size);
		for (size_t done = op->size; done < size; done *= 2)
			memcpy(to + done, to, min(done, size - done));
	} else {
		from = ra_shadow__data(shadow, regs[RA_RSI], false);
		if (!from)
			return 0;
		count = min(count, ra_left_in_page(regs[RA_RSI]) / op->size);
		/* A forward copy that overlaps its output repeats a pattern, unlike memmove(). */
		if (to > from)
			count = min(count, (u64)(to - from) / op->size);
		memmove(to, from, count * op->size);
		regs[RA_RSI] += count * op->size;
	}
	regs[RA_RDI] += count * op->size;
	return count;
}

static enum runahead_end string(const struct ra_op *op, struct ra_cpu *cpu,
				struct ra_shadow *shadow, s64 *budget)
{
	if (op->repeat == RA_ONCE)
		return string_step(op, cpu, shadow) ? RUNAHEAD_RUNNING : RUNAHEAD_END_MEMORY;

	/* Fetch no pages for a copy that cannot finish. */
	if (op->repeat == RA_REPEAT && cpu->regs[RA_RCX] > (u64)max_t(s64, *budget, 0) / op->size)
		return RUNAHEAD_END_LIMIT;

	while (cpu->regs[RA_RCX]) {
		u64 count = string_bulk(op, cpu, shadow);
		bool equal;

		if (!count && !string_step(op, cpu, shadow))
			return RUNAHEAD_END_MEMORY;
		cpu->regs[RA_RCX] -= count ?: 1;
		*budget -= max_t(u64, count * op->size, STEP_COST);
		if (*budget < 0)
			return RUNAHEAD_END_LIMIT;

		equal = ra_cpu__flags(cpu) & RA_FLAG_ZF;
		if (op->repeat == (equal ? RA_REPEAT_UNTIL_EQUAL : RA_REPEAT_WHILE_EQUAL))
			break;
	}
	return RUNAHEAD_RUNNING;
}

static bool bit_test(const struct ra_op *op, struct ra_cpu *cpu, struct ra_shadow *shadow)
{
	s64 number = sign_extend(cpu->regs[op->reg], op->size);
	u64 addr = cpu->regs[RA_RESULT] + (number >> 3 & -(s64)op->size);
	u64 bit = BIT_ULL(number & (8 * op->size - 1)), value;

	if (!load(shadow, addr, op->size, &value))
		return false;
	ra_cpu__set_flags(cpu, (ra_cpu__flags(cpu) & ~RA_FLAG_CF) | !!(value & bit));
	if (op->kind == RA_OP_BT)
		return true;
	value = op->kind == RA_OP_BTS ? value | bit :
		op->kind == RA_OP_BTR ? value & ~bit : value ^ bit;
	return store(shadow, addr, op->size, value);
}

static bool gather(const struct ra_op *op, struct ra_cpu *cpu, struct ra_shadow *shadow)
{
	size_t size = op->lanes * op->size;

	for (int lane = 0; lane < op->lanes; lane++) {
		u64 index = 0, addr;

		if (!(cpu->vector[op->mask][(lane + 1) * op->size - 1] & 0x80))
			continue;
		memcpy(&index, cpu->vector[op->index] + lane * op->index_size, op->index_size);
		index = sign_extend(index, op->index_size);
		addr = cpu->regs[RA_RESULT] + index * op->scale;
		if (ra_shadow__read(shadow, addr, cpu->vector[op->reg] + lane * op->size,
				    op->size) != op->size)
			return false;
	}
	memset(cpu->vector[op->reg] + size, 0, sizeof(cpu->vector[0]) - size);
	memset(cpu->vector[op->mask], 0, sizeof(cpu->vector[0]));
	return true;
}

static enum runahead_end pop_flags(struct ra_cpu *cpu, struct ra_shadow *shadow)
{
	u64 flags;

	if (!load(shadow, cpu->regs[RA_RSP], sizeof(flags), &flags))
		return RUNAHEAD_END_MEMORY;
	if (flags & (RA_FLAG_TF | FLAG_AC))
		return RUNAHEAD_END_INSTRUCTION;
	cpu->regs[RA_RSP] += sizeof(flags);
	flags &= POPF_FLAGS;
	ra_cpu__set_flags(cpu, (ra_cpu__flags(cpu) & ~POPF_FLAGS & ~FLAG_AC) | flags);
	return RUNAHEAD_RUNNING;
}

/* The CPU and node numbers, as Linux encodes them in TSC_AUX for rdtscp and rdpid. */
static u32 cpu_and_node(void)
{
	unsigned int cpu = 0, node = 0;

	getcpu(&cpu, &node);
	return node << 12 | cpu;
}

static void read_time_stamp(struct ra_cpu *cpu)
{
	u64 now = __builtin_ia32_rdtsc();

	cpu->regs[RA_RAX] = (u32)now;
	cpu->regs[RA_RDX] = now >> 32;
}

static enum runahead_end identify_cpu(struct ra_cpu *cpu, s64 *budget)
{
	u32 eax, ebx, ecx, edx;

	__cpuid_count(cpu->regs[RA_RAX], cpu->regs[RA_RCX], eax, ebx, ecx, edx);
	cpu->regs[RA_RAX] = eax;
	cpu->regs[RA_RBX] = ebx;
	cpu->regs[RA_RCX] = ecx;
	cpu->regs[RA_RDX] = edx;
	*budget -= CPUID_COST;
	return *budget < 0 ? RUNAHEAD_END_LIMIT : RUNAHEAD_RUNNING;
}

static enum runahead_end memory_result(bool ok)
{
	return ok ? RUNAHEAD_RUNNING : RUNAHEAD_END_MEMORY;
}

enum runahead_end ra_op__interpret(const struct ra_op *op, struct ra_cpu *cpu,
				   struct ra_shadow *shadow, s64 *budget)
{
	u64 *regs = cpu->regs;

	switch (op->kind) {
	case RA_OP_MOVS ... RA_OP_SCAS:
		return string(op, cpu, shadow, budget);
	case RA_OP_BT ... RA_OP_BTC:
		return memory_result(bit_test(op, cpu, shadow));
	case RA_OP_CLD:
		cpu->other_flags &= ~RA_FLAG_DF;
		return RUNAHEAD_RUNNING;
	case RA_OP_STD:
		cpu->other_flags |= RA_FLAG_DF;
		return RUNAHEAD_RUNNING;
	case RA_OP_PUSHF:
		regs[RA_RSP] -= sizeof(u64);
		return memory_result(store(shadow, regs[RA_RSP], sizeof(u64), ra_cpu__flags(cpu)));
	case RA_OP_POPF:
		return pop_flags(cpu, shadow);
	case RA_OP_XLAT:
		return memory_result(ra_shadow__read(shadow, regs[RA_RBX] + (u8)regs[RA_RAX],
						     &regs[RA_RAX], 1));
	case RA_OP_RDFSBASE:
	case RA_OP_RDGSBASE:
		if (!(getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE))
			return RUNAHEAD_END_FAULT;
		set_register(cpu, op->reg, op->size,
			     regs[op->kind == RA_OP_RDFSBASE ? RA_FS_BASE : RA_GS_BASE]);
		return RUNAHEAD_RUNNING;
	case RA_OP_RDSSP:
		/* Without a shadow stack rdssp is a NOP, which is how unwinders test for one. */
		return cpu->has_shadow_stack ? RUNAHEAD_END_INSTRUCTION : RUNAHEAD_RUNNING;
	case RA_OP_RDTSCP:
		regs[RA_RCX] = cpu_and_node();
		read_time_stamp(cpu);
		return RUNAHEAD_RUNNING;
	case RA_OP_RDTSC:
		read_time_stamp(cpu);
		return RUNAHEAD_RUNNING;
	case RA_OP_RDPID:
		regs[op->reg] = cpu_and_node();
		return RUNAHEAD_RUNNING;
	case RA_OP_CPUID:
		return identify_cpu(cpu, budget);
	case RA_OP_XGETBV:
		if ((u32)regs[RA_RCX] || !ra_xstate__enabled())
			return RUNAHEAD_END_INSTRUCTION;
		regs[RA_RAX] = (u32)ra_xstate__enabled();
		regs[RA_RDX] = ra_xstate__enabled() >> 32;
		return RUNAHEAD_RUNNING;
	case RA_OP_VZEROALL:
		memset(cpu->vector, 0, 16 * sizeof(cpu->vector[0]));
		return RUNAHEAD_RUNNING;
	case RA_OP_VZEROUPPER:
		for (int reg = 0; reg < 16; reg++)
			memset(cpu->vector[reg] + 16, 0, sizeof(cpu->vector[0]) - 16);
		return RUNAHEAD_RUNNING;
	case RA_OP_GATHER:
		return memory_result(gather(op, cpu, shadow));
	case RA_OP_FXSAVE ... RA_OP_XRSTOR:
		return ra_xstate__transfer(cpu, shadow, op->kind);
	default:
		return RUNAHEAD_END_INSTRUCTION;
	}
}
