// Reading from one of the kernel's ring buffers, whose data wraps around.
#pragma once

#include <linux/perf_event.h>

#include "base/numbers.h"

// Returns the position just after the newest record. The bytes before it are then safe to read.
static inline uint64_t ring_head(const struct perf_event_mmap_page *ring)
{
	return __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE);
}

static inline void ring_copy(const struct perf_event_mmap_page *ring, uint64_t position,
                             size_t size, void *out)
{
	const char *data = (const char *)ring + ring->data_offset;
	size_t at = position % ring->data_size, before_wrap = min_u64(size, ring->data_size - at);

	memcpy(out, data + at, before_wrap);
	memcpy((char *)out + before_wrap, data, size - before_wrap);
}
