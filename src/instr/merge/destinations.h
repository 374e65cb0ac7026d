// Maps the counters, bitmaps and value sites of a raw layout to their places in the sums. The map
// is built once for each layout, so adding a dump takes a few long vector loops and no lookup by
// function.
#pragma once

#include "instr/merge/sums.h"
#include "instr/raw/read.h"

// Enters the layout's functions in the record table, and sets `layout->destinations`. The caller
// holds the merger's locks. Returns false when memory runs out.
bool raw_destinations_make(struct raw_layout *layout, struct instr_record_table *record_table);

// Returns the size of the sums that the layout's dumps need.
struct instr_places raw_destinations_size(const struct raw_layout *layout);

// Fails if counters that the reader does not hold cannot be read, or are impossibly large. Some
// have then been added.
struct pgokit_error *raw_dump_add(struct raw_reader *reader, const struct raw_dump *dump,
                                  uint64_t weight, struct instr_sums *sums);
