/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_RUNAHEAD_FINGERPRINT_H
#define __PERF_RUNAHEAD_FINGERPRINT_H

#include <linux/hash.h>
#include <string.h>

static inline u64 ra_fingerprint__mix(u64 sum, u64 word)
{
	unsigned __int128 product = (unsigned __int128)(sum ^ word) * GOLDEN_RATIO_64;

	return product ^ product >> 64;
}

/*
 * A hash of @size bytes, a multiple of 32. It is never 0. jhash() has too few bits, and
 * takes as long as reading the bytes from the thread. Pages crafted to collide would give
 * wrong branches, but no access outside the copy.
 */
static inline u64 ra_fingerprint(const u8 *bytes, size_t size)
{
	u64 lanes[4] = { 1, 2, 3, 4 }, words[4], sum = 0;

	for (size_t at = 0; at < size; at += sizeof(words)) {
		memcpy(words, bytes + at, sizeof(words));
		for (int i = 0; i < 4; i++)
			lanes[i] = ra_fingerprint__mix(lanes[i], words[i]);
	}
	for (int i = 0; i < 4; i++)
		sum = ra_fingerprint__mix(sum, lanes[i]);
	return sum ?: 1;
}

#endif /* __PERF_RUNAHEAD_FINGERPRINT_H */
