// Arrays whose items begin with a 64-bit address, and are sorted by it.
#pragma once

#include "base/memory.h"
#include "base/numbers.h"
#include "base/search.h"

#define SORT_BY_ADDRESS(v) mem_sort((v)->items, (v)->len, sizeof(*(v)->items), compare_u64_items)

// Returns the index of the first item at or after the address, or the length if there is none.
#define FIRST_FROM(v, address)                                                                     \
	LOWER_BOUND((v)->items, (v)->len, load_u64(item, HOST_IS_BIG_ENDIAN) < (address))
