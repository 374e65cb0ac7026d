// A minimum-cost flow can be implausible as a profile, and these two steps repair that. Both keep
// the flow conserved, and return false when memory runs out.
#pragma once

#include "flow/shape.h"

// Connects the islands, which are cycles that carry flow although no flow reaches them from an
// entry. Sends one unit from an entry through each island to an exit.
bool flow_join_islands(const struct flow_shape *shape, struct flow_counts *counts);

// Redistributes flow at branches where the solver's choice was arbitrary. Paths that pass through
// only unmeasured blocks before they rejoin get equal shares. Paths with a single measured block
// each get shares in proportion to the counts of those blocks.
bool flow_spread(const struct flow_shape *shape, struct flow_counts *counts);
