// Software prefetching. Cache misses are most of the cost of merging sample profiles.
#pragma once

#include <stddef.h>

enum {
	CACHE_LINE_SIZE = 64,
	MAX_PREFETCH_SIZE = 512,       // The hardware prefetcher takes over on longer runs.
	MAX_LONG_PREFETCH_SIZE = 2048, // for data that is read faster than that gets going
};

static inline void prefetch_up_to(const void *start, size_t size, size_t limit)
{
	// gcc takes a function that only prefetches for one without effect, and drops calls to it.
	__asm__ volatile("");
	if (!start)
		return;
	for (size_t at = 0; at < size && at < limit; at += CACHE_LINE_SIZE)
		__builtin_prefetch((const char *)start + at);
	if (size)
		__builtin_prefetch((const char *)start + size - 1);
}

static inline void prefetch_bytes(const void *start, size_t size)
{
	prefetch_up_to(start, size, MAX_PREFETCH_SIZE);
}

static inline void prefetch_long(const void *start, size_t size)
{
	prefetch_up_to(start, size, MAX_LONG_PREFETCH_SIZE);
}
