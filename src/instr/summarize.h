// The summary of counter records.
#pragma once

#include "format/summary.h"
#include "instr/model.h"

// Adds a record's counters to the summary, unless it is a pseudo count. Warns if this record makes
// the total saturate.
void instr_summary_add(struct summary *summary, const struct instr_record *record,
                       const struct warnings *warnings);

// Computes one of the two summaries of an indexed file: that of the records whose hash has the
// context-sensitive bit, or that of the others. As in LLVM, the bit is tested even in a front-end
// profile, where it is just part of the hash.
struct pgokit_error *instr_summarize(const struct instr_profile *profile, bool context_sensitive,
                                     const struct warnings *warnings, struct summary *out);
