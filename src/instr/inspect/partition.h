// Balanced partitioning: orders items so that the members of each group lie close together.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct partition_groups {
	uint32_t *items;
	size_t len, capacity;
};

struct partition_item {
	uint64_t id;
	struct partition_groups groups; // no repeats; each is below `group_count`
	// The rest is working space.
	size_t rank;
	bool is_right;
};

// Reorders `items`. Where the groups imply no order, the initial order is kept. The `groups` of the
// items are modified. Returns false when memory runs out.
bool partition_order(struct partition_item *items, size_t len, size_t group_count);
