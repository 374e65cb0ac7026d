// Combining MemProf profiles. The result does not depend on the order or grouping of the inputs.
#pragma once

#include "memprof/model.h"

// Adds `from`, which need not be finished, as if it had been recorded `weight` times.
struct pgokit_error *memprof_merge(struct memprof_profile *into, const struct memprof_profile *from,
                                   uint64_t weight);

// Combines repeated items, sorts everything, and gives each function its allocations and calls.
// Accesses come out by falling count, and the cold lists in rising order.
//
// Allocation records are never summed, even if they have the same context. The compiler treats a
// context as cold only if it was cold in every run, and an average would hide a run in which it was
// not.
struct pgokit_error *memprof_finish(struct memprof_profile *profile);

// Numbers the stacks by depth and then by content, whatever order they were read in.
// memprof_finish() does this only for the result of a merge, as it takes longer than reading.
struct pgokit_error *memprof_number_stacks(struct memprof_profile *profile);

// Marks each allocation of a finished profile as cold or not cold at random, for testing compilers.
void memprof_randomize_hotness(struct memprof_profile *profile, uint32_t seed);
