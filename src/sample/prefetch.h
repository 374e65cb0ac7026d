// Software prefetching. Cache misses are most of the cost of merging sample profiles.
#pragma once

#include <stddef.h>

enum {
	CACHE_LINE_SIZE = 64,
	MAX_PREFETCH_SIZE = 512, // The hardware prefetcher takes over on longer runs.
};

static inline void prefetch_bytes(const void *start, size_t size)
{
	if (!start)
		return;
	for (size_t at = 0; at < size && at < MAX_PREFETCH_SIZE; at += CACHE_LINE_SIZE)
		__builtin_prefetch((const char *)start + at);
	if (size)
		__builtin_prefetch((const char *)start + size - 1);
}
