// SPDX-License-Identifier: GPL-2.0
#include <seccomp.h>
#include <Zydis/Zydis.h>

int main(void)
{
	ZydisDecoder decoder;

	seccomp_release(seccomp_init(SCMP_ACT_ALLOW));
	/* Stack widths came with version 4. */
	return ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
}
