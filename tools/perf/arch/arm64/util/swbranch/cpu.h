/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The engine's copy of a thread, and helpers for the instructions that are emulated
 * in C.
 */
#ifndef __PERF_RUNAHEAD_CPU_H
#define __PERF_RUNAHEAD_CPU_H

#include <linux/bitops.h>
#include <linux/bits.h>
#include <string.h>

#include "insn.h"
#include "util/swbranch/arch.h"
#include "util/swbranch/memory/shadow.h"

#define RA_FLAG_N	BIT(31)
#define RA_FLAG_Z	BIT(30)
#define RA_FLAG_C	BIT(29)
#define RA_FLAG_V	BIT(28)
#define RA_FLAGS	(RA_FLAG_N | RA_FLAG_Z | RA_FLAG_C | RA_FLAG_V)

/**
 * struct ra_cpu - the copy. native.h has the offsets that assembly uses.
 * @x: x0 to x30, and the stack pointer
 * @nzcv: the flags
 * @pc: the address of the instruction that is being run
 * @vectors: the floating-point and vector registers
 * @tls: see &struct arch_state
 * @exclusive: the address of the last exclusive load, or 0 if a store to it would fail
 * @bulk_budget: how many more bytes copies and fills may move in this burst
 * @pac_mask: see arm64_pac_mask()
 * @tlb: where to find the pages that were last used
 * @shadow: the copy's memory
 */
struct ra_cpu {
	u64			x[32];
	u64			nzcv;
	u64			pc;
	struct arm64_vectors	vectors;
	u64			tls[2];
	u64			exclusive;
	u64			bulk_budget;
	u64			pac_mask;
	struct ra_tlb_entry	tlb[RA_TLB_ENTRIES];
	struct ra_shadow	shadow;
};

/* Emulate @insn on @cpu. The caller advances the pc. */
typedef enum runahead_end ra_run_fn(struct ra_cpu *cpu, u32 insn);

/**
 * struct ra_form - encodings that C code runs. A table ends with a zeroed one.
 * @mask: the bits that identify them
 * @value: the value of those bits
 * @run: emulates them, and may still refuse some with RUNAHEAD_END_INSTRUCTION
 */
struct ra_form {
	u32		mask;
	u32		value;
	ra_run_fn	*run;
};

extern const struct ra_form ra_load_forms[], ra_atomic_forms[], ra_structure_forms[];
extern const struct ra_form ra_sve_forms[], ra_copy_forms[], ra_system_forms[];

/*
 * Run the branch @insn, which the classifier has described at address 0, and move
 * the pc on. Sets @is_taken. After RUNAHEAD_END_SYSCALL the pc is past the svc.
 */
enum runahead_end ra_cpu__branch(struct ra_cpu *cpu, u32 insn, const struct branch_desc *desc,
				 bool *is_taken);
void ra_cpu__run_vector(struct ra_cpu *cpu, const void *stub);
/* For tests: the copy that @ra runs. */
const struct ra_cpu *runahead__cpu(const struct runahead *ra);

/* In ra_cpu__get() and ra_cpu__set(), register 31 is the zero register. */

static inline u64 ra_cpu__get(const struct ra_cpu *cpu, unsigned int reg)
{
	return reg == REG_31 ? 0 : cpu->x[reg];
}

static inline void ra_cpu__set(struct ra_cpu *cpu, unsigned int reg, u64 value)
{
	if (reg != REG_31)
		cpu->x[reg] = value;
}

static inline u8 *ra_cpu__vector(struct ra_cpu *cpu, unsigned int reg)
{
	return cpu->vectors.z + reg % 32 * arm64_vectors__bytes(&cpu->vectors);
}

/* Writing the first @size bytes of a vector clears the rest. */
static inline void ra_cpu__set_vector(struct ra_cpu *cpu, unsigned int reg, const void *data,
				      unsigned int size)
{
	u8 *vector = memmove(ra_cpu__vector(cpu, reg), data, size);

	memset(vector + size, 0, arm64_vectors__bytes(&cpu->vectors) - size);
}

/* Linux has the CPU ignore the top byte of a pointer to user space. */
static inline u64 ra_untagged(u64 pointer)
{
	return sign_extend64(pointer, 55);
}

/*
 * The engine lacks the thread's signing keys. So signing leaves a pointer unchanged,
 * and authenticating strips its authentication code without checking it.
 */
static inline u64 ra_cpu__authenticate(const struct ra_cpu *cpu, u64 pointer)
{
	return pointer & BIT_ULL(55) ? pointer | cpu->pac_mask : pointer & ~cpu->pac_mask;
}

/* An access based on sp faults unless sp is aligned to 16 bytes. */
static inline bool ra_cpu__has_bad_base(const struct ra_cpu *cpu, u32 insn)
{
	return insn_rn(insn) == REG_31 && cpu->x[REG_31] % 16;
}

/* As ra_shadow__operand(), for a pointer that may have a tag. */
static inline void *ra_cpu__operand(struct ra_cpu *cpu, u64 pointer, unsigned int size, bool write)
{
	u64 addr = ra_untagged(pointer), last_page = (addr + size - 1) & -RA_PAGE_SIZE;
	const struct ra_tlb_entry *entry = &cpu->tlb[addr / RA_PAGE_SIZE % RA_TLB_ENTRIES];

	if (likely((write ? entry->write : entry->read) == last_page))
		return entry->data + addr % RA_PAGE_SIZE;
	return ra_shadow__operand(&cpu->shadow, addr, size, write);
}

/*
 * ra_get() and ra_put() move 1, 2, 4 or 8 bytes in a single access, so that a read of
 * the vDSO's clock page, which the kernel keeps updating, is not torn.
 */

static inline u64 ra_get(const void *from, unsigned int size)
{
	u64 value = 0;

	if (size == sizeof(u64))
		memcpy(&value, from, sizeof(u64));
	else if (size == sizeof(u32))
		memcpy(&value, from, sizeof(u32));
	else if (size == sizeof(u16))
		memcpy(&value, from, sizeof(u16));
	else
		memcpy(&value, from, sizeof(u8));
	return value;
}

static inline void ra_put(void *to, unsigned int size, u64 value)
{
	if (size == sizeof(u64))
		memcpy(to, &value, sizeof(u64));
	else if (size == sizeof(u32))
		memcpy(to, &value, sizeof(u32));
	else if (size == sizeof(u16))
		memcpy(to, &value, sizeof(u16));
	else
		memcpy(to, &value, sizeof(u8));
}

/*
 * The engine reads the vDSO's clock page live, while the kernel updates it. So an
 * emulated barrier or acquiring load must issue a real barrier.
 */
static inline void ra_order_loads(void)
{
	asm volatile("dmb ishld" : : : "memory");
}

#endif /* __PERF_RUNAHEAD_CPU_H */
