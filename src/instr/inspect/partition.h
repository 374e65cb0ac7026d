// Balanced partitioning: orders items so that the members of each group lie close together.
#pragma once

#include "instr/inspect/bisection.h"

// Reorders `items`. Where the groups imply no order, the initial order is kept. The result does not
// depend on `threads`. Returns false when memory runs out.
bool partition_order(struct partition_item *items, size_t len, size_t group_count,
                     unsigned threads);
