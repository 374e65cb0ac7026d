// Turning the sums of values into value sites.
#pragma once

#include "instr/merge/sums.h"

// Returns all the sites, by their places in the sums, or NULL when memory runs out. Each is sorted
// by descending count, and has at most INSTR_MAX_SITE_VALUES values. The sums of values are freed.
struct value_site *instr_sums_take_sites(struct instr_sums *sums, struct arena *arena);
