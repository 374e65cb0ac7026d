// The summary of counter records.
#pragma once

#include "format/summary.h"
#include "instr/model.h"

// Pseudo counts are left out. Warns if this record makes the total saturate.
void instr_summary_add(struct summary *summary, const struct instr_record *record,
                       const struct warnings *warnings);

// The summary that an indexed file has: of the records with the context-sensitive bit in their
// hash, or of those without. Like LLVM, this goes by that bit even in a front-end profile.
struct pgokit_error *instr_summarize(const struct instr_profile *profile, bool context_sensitive,
                                     const struct warnings *warnings, struct summary *out);
