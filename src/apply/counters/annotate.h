// Writes the counts of matched functions into the module, as LLVM's PGOInstrumentationUse pass
// does: branch weights, entry counts, value profiles, and hot and cold attributes.
#pragma once

#include "apply/counters/match.h"
#include "format/summary.h"

// `value_limits` gives, for each value kind, the most values to write at one site. Warnings go to
// `ir->warnings`.
struct pgokit_error *counter_annotate(struct ir_module *ir, const struct summary *summary,
                                      const struct counter_matches *matches,
                                      const size_t value_limits[VALUE_KIND_COUNT]);
