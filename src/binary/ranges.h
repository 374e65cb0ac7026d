// Address ranges that may nest, searched by address.
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct address_range {
	uint64_t start, end;
	size_t value;
	size_t enclosing; // the index, from 1, of an earlier range that reaches into this one
};

// All zeros is an empty index. Add ranges, finish it, then search.
struct range_index {
	struct address_range *items;
	size_t len, capacity;
};

// False when memory runs out. Of ranges that start together, the inner must have the higher value.
bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, size_t value);
void range_index_finish(struct range_index *index);

// The value of the innermost range that holds `address`.
bool range_index_find(const struct range_index *index, uint64_t address, size_t *value);
