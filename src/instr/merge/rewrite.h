// Renaming and dropping the functions of an instrumentation profile.
#pragma once

#include "format/names/name_filter.h"
#include "format/names/renames.h"
#include "instr/model.h"

// Renames records, call targets, vtables and the functions in traces. Merge the result, since
// records may come to share a name.
struct pgokit_error *instr_rename(struct instr_profile *profile, const struct renames *renames);

// Keeps the functions that `filter` accepts. If `sparse` is set, it also drops each name whose
// records have only zero counters and bitmaps. The records must be sorted by name.
void instr_select(struct instr_profile *profile, const struct name_filter *filter, bool sparse);
