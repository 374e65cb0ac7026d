// Arrays whose items begin with a 64-bit address, and are sorted by it.
#pragma once

#include "base/memory.h"
#include "base/numbers.h"

#define SORT_BY_ADDRESS(v) mem_sort((v)->items, (v)->len, sizeof(*(v)->items), compare_u64_items)

// The index of the first item at or after the address, or the length.
#define FIRST_FROM(v, address) first_from((v)->items, (v)->len, sizeof(*(v)->items), address)

static inline size_t first_from(const void *items, size_t len, size_t item_size, uint64_t address)
{
	size_t low = 0;

	while (low < len) {
		size_t middle = low + (len - low) / 2;
		if (load_u64((const char *)items + middle * item_size, HOST_IS_BIG_ENDIAN) <
		    address)
			low = middle + 1;
		else
			len = middle;
	}
	return low;
}
