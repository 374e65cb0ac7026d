// Finds the innermost of a set of nested address ranges that contains an address.
//
// The ranges are sorted by start, and each links to the range that encloses it. A look-up finds the
// last range that starts at or before the address, and follows the links outwards. For example,
// with [0, 100) and [10, 20), address 50 finds [10, 20), which ends too early, and then [0, 100).
#pragma once

#include <stdint.h>

#include "base/memory.h"

struct address_range {
	uint64_t start, end;
	size_t value;
	size_t enclosing; // 1-based index of the last earlier range that covers `start`, or 0
};

// All zeros is an empty index. Add ranges, finish it, then search.
struct range_index {
	struct address_range *items;
	size_t len, capacity;
};

// Returns false when memory runs out. If two ranges have the same start, the inner one must have
// the higher `value`.
bool range_index_add(struct range_index *index, uint64_t start, uint64_t end, size_t value);
void range_index_finish(struct range_index *index);

// Gets the value of the innermost range that contains `address`. Returns false if there is none.
bool range_index_find(const struct range_index *index, uint64_t address, size_t *value);
