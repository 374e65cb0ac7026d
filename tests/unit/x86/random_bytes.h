// Tries the look-ahead on single instructions with random encodings, which reach forms that no
// list would think of.
#pragma once

#include "perf/trace/emulator/lookahead.h"
#include "stepped_child.h"

// Checks `count` instructions that the look-ahead follows against the child, both with all
// registers known and without some. The child runs nothing that the look-ahead declines. SIGILL and
// SIGFPE must lead to lookahead_abandon().
void random_bytes_check(struct lookahead *lookahead, struct child *child, uint64_t seed,
                        size_t count);
