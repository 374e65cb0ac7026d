// Steps that make a cheapest flow plausible too. Both keep it conserved, and are false when memory
// runs out.
#pragma once

#include "flow/shape.h"

// Sends one unit from an entry to an exit through each cycle of flow that no entry feeds.
bool flow_join_islands(const struct flow_shape *shape, struct flow_counts *counts);

// Splits flow evenly among ways that pass only unmeasured blocks before they meet again, and in
// proportion to their counts among single measured blocks.
bool flow_spread(const struct flow_shape *shape, struct flow_counts *counts);
