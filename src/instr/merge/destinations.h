// Maps the counters, bitmaps and value sites of a raw layout to their places in the sums. The map
// is built once for each layout, so adding a dump takes a few long vector loops and no lookup by
// function.
#pragma once

#include "instr/merge/sums.h"
#include "instr/raw/read.h"

// Enters the layout's functions in the record table, and sets `layout->destinations`. The caller
// holds the merger's lock. Both functions return false when memory runs out.
bool raw_destinations_make(struct raw_layout *layout, struct instr_record_table *record_table);

bool raw_dump_add(const struct raw_reader *reader, const struct raw_dump *dump, uint64_t weight,
                  struct instr_sums *sums);
