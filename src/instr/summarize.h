// The summary of counter records.
#pragma once

#include "format/summary.h"
#include "instr/view.h"

// Adds a record's counters to the summary, unless it is a pseudo count. Warns if this record makes
// the total saturate.
void instr_summary_add(struct summary *summary, const struct instr_record *record,
                       const struct warnings *warnings);

// The two halves of adding records that are not pseudo counts. The second is needed only for the
// summary's entries.
static inline void instr_summary_add_totals(struct summary *summary,
                                            const struct record_totals *totals)
{
	summary->functions += totals->functions;
	summary->blocks += totals->counters;
	summary->max_function_count = max_u64(summary->max_function_count, totals->max_first_count);
	summary->max_internal_count = max_u64(summary->max_internal_count, totals->max_later_count);
	summary->max_count = max_u64(summary->max_function_count, summary->max_internal_count);
	summary->total = saturating_add(summary->total, totals->sum);
}

void instr_summary_keep_counts(struct summary *summary, const struct record_view *view);

void instr_summary_warn_of_saturation(const struct name *function, const struct warnings *warnings);

// Computes one of the two summaries of an indexed file: that of the records whose hash has the
// context-sensitive bit, or that of the others. As in LLVM, the bit is tested even in a front-end
// profile, where it is just part of the hash.
struct pgokit_error *instr_summarize(const struct instr_profile *profile, bool context_sensitive,
                                     const struct warnings *warnings, struct summary *out);
