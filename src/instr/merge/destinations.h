// Where a layout's counters go in the sums. With it, adding a dump is a few long vector loops.
#pragma once

#include "instr/merge/sums.h"
#include "instr/raw/read.h"

// Enters the layout's functions in the catalog and sets `layout->plan`. The caller holds the lock
// of the catalog. Both are false when memory runs out.
bool raw_destinations_make(struct raw_layout *layout, struct instr_record_table *record_table);

bool raw_dump_add(const struct raw_reader *reader, const struct raw_dump *dump, uint64_t weight,
                  struct instr_sums *sums);
