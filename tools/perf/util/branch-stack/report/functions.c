// SPDX-License-Identifier: GPL-2.0
#include "util/addr_location.h"
#include "util/branch-stack/report/functions.h"
#include "util/map.h"
#include "util/symbol.h"
#include "util/thread.h"

/*
 * Does all of al->sym, placed at @start, resolve to that symbol? Symbols may
 * overlap or reach beyond their map, so check both ends.
 */
static bool is_whole(const struct addr_location *al, u64 start)
{
	struct symbol *sym = al->sym;
	u64 size = sym->end - sym->start;

	return start && size && size <= UINT32_MAX &&
	       start >= map__start(al->map) && start + size <= map__end(al->map) &&
	       map__find_symbol(al->map, sym->start) == sym &&
	       map__find_symbol(al->map, sym->end - 1) == sym;
}

u64 function_cache__learn(struct function_cache *cache, u32 space, struct thread *thread,
			  u64 address)
{
	u64 start = function_cache__start(cache, space, address);
	struct addr_location al;

	if (function_range__has(&cache->last, space, address))
		return start;

	addr_location__init(&al);
	thread__find_cpumode_addr_location(thread, address, /*symbols=*/true, &al);
	if (al.sym && is_whole(&al, address - (al.addr - al.sym->start))) {
		start = address - (al.addr - al.sym->start);
		cache->last = (struct function_range) { start, al.sym->end - al.sym->start, space };
		*function_cache__slot(cache, space, address) = cache->last;
	}
	addr_location__exit(&al);
	return start;
}
