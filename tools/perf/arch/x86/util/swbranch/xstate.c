// SPDX-License-Identifier: GPL-2.0
#include <cpuid.h>
#include <elf.h>
#include <linux/bits.h>
#include <linux/build_bug.h>
#include <linux/kernel.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/uio.h>

#include "xstate.h"

enum component { X87, SSE, YMM_HIGH, BNDREGS, BNDCSR, OPMASK, ZMM_HIGH, ZMM_16_31, NR_COMPONENTS };

#define KNOWN_COMPONENTS	(BIT(NR_COMPONENTS) - 1)
#define COMPACTED		BIT_ULL(63)
/* FXSAVE leaves the end of its 512 bytes to software. */
#define FXSAVE_USED		416

/* The memory format of XSAVE, up to the last component that we know. */
struct image {
	struct user_fpregs_struct	fx;
	u64				in_use;
	u64				layout;
	u64				reserved[6];
	u8				extended[2112];
};

static_assert(sizeof(struct image) == sizeof(((struct arch_state *)0)->xsave),
	      "a thread's saved state is one image");

/* Which bytes of which vector registers a component holds. */
static const struct {
	u8 first, start, size;
} slices[NR_COMPONENTS] = {
	[SSE]		= { 0, 0, 16 },
	[YMM_HIGH]	= { 0, 16, 16 },
	[ZMM_HIGH]	= { 0, 32, 32 },
	[ZMM_16_31]	= { 16, 0, 64 },
};

static u64 enabled;
static bool has_xsavec;
static unsigned int offsets[NR_COMPONENTS], sizes[NR_COMPONENTS];

void ra_xstate__probe(void)
{
	unsigned int eax, ebx, ecx, edx;

	offsets[SSE] = offsetof(struct image, fx.xmm_space);
	__cpuid(1, eax, ebx, ecx, edx);
	if (!(ecx & bit_OSXSAVE))
		return;
	asm volatile("xgetbv" : "=a" (eax), "=d" (edx) : "c" (0));
	enabled = (u64)edx << 32 | eax;
	__cpuid_count(0xd, 1, eax, ebx, ecx, edx);
	has_xsavec = eax & bit_XSAVEC;
	for (int i = YMM_HIGH; i < NR_COMPONENTS; i++) {
		if (enabled & BIT(i))
			__cpuid_count(0xd, i, sizes[i], offsets[i], ecx, edx);
	}
}

u64 ra_xstate__enabled(void)
{
	return enabled;
}

bool ra_xstate__has_ymm(void)
{
	return enabled & BIT(YMM_HIGH);
}

bool ra_xstate__has_zmm(void)
{
	return enabled & BIT(ZMM_HIGH);
}

static size_t offset_of(const struct image *image, enum component component)
{
	size_t offset = offsetof(struct image, extended);

	if (component <= SSE || !(image->layout & COMPACTED))
		return offsets[component];
	for (unsigned int i = YMM_HIGH; i < component; i++)
		offset += image->layout & BIT(i) ? sizes[i] : 0;
	return offset;
}

static size_t size_of(const struct image *image, u64 components)
{
	size_t size = offsetof(struct image, extended);

	for (int i = YMM_HIGH; i < NR_COMPONENTS; i++) {
		if (components & BIT(i) && (!(image->layout & COMPACTED) || image->layout & BIT(i)))
			size = offset_of(image, i) + sizes[i];
	}
	return size;
}

static void copy_x87(struct user_fpregs_struct *to, const struct user_fpregs_struct *from)
{
	memcpy(to, from, offsetof(struct user_fpregs_struct, mxcsr));
	memcpy(to->st_space, from->st_space, sizeof(to->st_space));
}

static void load(struct ra_cpu *cpu, const struct image *image, u64 components)
{
	static const struct image initial = { .fx.cwd = 0x37f };

	for (int i = 0; i < NR_COMPONENTS; i++) {
		bool in_use = image->in_use & BIT(i);
		const u8 *from = in_use ? (u8 *)image + offset_of(image, i) : initial.extended;

		if (!(components & BIT(i)))
			continue;
		if (i == X87)
			copy_x87(&cpu->fx, in_use ? &image->fx : &initial.fx);
		if (i == OPMASK)
			memcpy(cpu->mask, from, sizeof(cpu->mask));
		for (int reg = 0; slices[i].size && reg < 16; reg++, from += slices[i].size)
			memcpy(cpu->vector[slices[i].first + reg] + slices[i].start, from,
			       slices[i].size);
	}
}

/* Saved components, except MPX's, are marked in use even in their initial state, as is allowed. */
static void save(const struct ra_cpu *cpu, struct image *image, u64 components)
{
	for (int i = 0; i < NR_COMPONENTS; i++) {
		u8 *to = (u8 *)image + offset_of(image, i);

		if (!(components & BIT(i)))
			continue;
		if (i == X87)
			copy_x87(&image->fx, &cpu->fx);
		if (i == OPMASK)
			memcpy(to, cpu->mask, sizeof(cpu->mask));
		for (int reg = 0; slices[i].size && reg < 16; reg++, to += slices[i].size)
			memcpy(to, cpu->vector[slices[i].first + reg] + slices[i].start,
			       slices[i].size);
	}
	if (components & (BIT(SSE) | BIT(YMM_HIGH))) {
		image->fx.mxcsr = cpu->fx.mxcsr;
		image->fx.mxcr_mask = cpu->fx.mxcr_mask;
	}
	image->in_use &= ~components;
	image->in_use |= components & ~(BIT(BNDREGS) | BIT(BNDCSR));
}

bool ra_xstate__fetch(struct arch_state *state, pid_t tid)
{
	struct image *image = (void *)state->xsave;
	struct iovec iov = { image, sizeof(*image) };

	if (!ptrace(PTRACE_GETREGSET, tid, NT_X86_XSTATE, &iov))
		return true;

	/* A CPU without XSAVE. */
	image->in_use = BIT(X87) | BIT(SSE);
	image->layout = 0;
	return !ptrace(PTRACE_GETFPREGS, tid, NULL, &image->fx);
}

void ra_xstate__load(struct ra_cpu *cpu, const struct arch_state *state)
{
	const struct image *image = (const void *)state->xsave;

	load(cpu, image, enabled | BIT(X87) | BIT(SSE));
	cpu->fx.mxcsr = image->fx.mxcsr;
	cpu->fx.mxcr_mask = image->fx.mxcr_mask ?: 0xffbf;
}

static enum runahead_end restore(struct ra_cpu *cpu, const struct image *image, u64 components)
{
	bool compacted = image->layout & COMPACTED;
	u64 allowed = compacted ? image->layout & ~COMPACTED : enabled | BIT(X87) | BIT(SSE);
	u32 mxcsr = cpu->fx.mxcsr;

	if (compacted && components & BIT(SSE))
		mxcsr = image->in_use & BIT(SSE) ? image->fx.mxcsr : 0x1f80;
	else if (!compacted && components & (BIT(SSE) | BIT(YMM_HIGH)))
		mxcsr = image->fx.mxcsr;

	/* A reserved bit in MXCSR would fault in our own code, when the next block is entered. */
	if (mxcsr & ~cpu->fx.mxcr_mask || image->in_use & ~allowed || image->reserved[0] ||
	    (compacted ? !has_xsavec || allowed & ~enabled : image->layout != 0))
		return RUNAHEAD_END_FAULT;
	load(cpu, image, components);
	cpu->fx.mxcsr = mxcsr;
	return RUNAHEAD_RUNNING;
}

enum runahead_end ra_xstate__transfer(struct ra_cpu *cpu, struct ra_shadow *shadow,
				      enum ra_op_kind kind)
{
	u64 components = (cpu->regs[RA_RDX] << 32 | (u32)cpu->regs[RA_RAX]) & enabled;
	bool legacy = kind == RA_OP_FXSAVE || kind == RA_OP_FXRSTOR;
	u64 addr = cpu->regs[RA_RESULT];
	struct image image = {};
	size_t size;

	if (addr % (legacy ? 16 : 64) || (!legacy && !enabled) ||
	    (kind == RA_OP_XSAVEC && !has_xsavec))
		return RUNAHEAD_END_FAULT;

	if (legacy) {
		components = BIT(X87) | BIT(SSE);
		image.in_use = components;
		size = FXSAVE_USED;
	} else {
		if (components & ~KNOWN_COMPONENTS)
			return RUNAHEAD_END_INSTRUCTION;
		if (kind == RA_OP_XSAVEC)
			image.layout = components | COMPACTED;
		else if (kind == RA_OP_XRSTOR)
			ra_shadow__read(shadow, addr, &image, offsetof(struct image, extended));
		size = size_of(&image, components);
	}
	if (size > sizeof(image) || ra_shadow__read(shadow, addr, &image, size) != size)
		return RUNAHEAD_END_MEMORY;

	if (kind == RA_OP_FXRSTOR || kind == RA_OP_XRSTOR)
		return restore(cpu, &image, components);

	if (kind == RA_OP_XSAVEC) {
		image.in_use = 0;
		image.layout = components | COMPACTED;
		save(cpu, &image, components);
	} else {
		/* Plain XSAVE neither reads nor changes XCOMP_BV, which is our "layout". */
		u64 layout = image.layout;

		image.layout = 0;
		save(cpu, &image, components);
		image.layout = layout;
	}
	return ra_shadow__write(shadow, addr, &image, size) == size ?
	       RUNAHEAD_RUNNING : RUNAHEAD_END_MEMORY;
}
