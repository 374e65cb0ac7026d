#include "instr/summarize.h"

#include "base/numbers.h"

void instr_summary_add(struct summary *summary, const struct instr_record *record,
                       const struct warnings *warnings)
{
	bool was_saturated = summary->total == UINT64_MAX;

	if (instr_record_is_pseudo(record))
		return;
	summary->functions++;
	summary->max_function_count = max_u64(summary->max_function_count, record->counters[0]);
	summary_add_count(summary, record->counters[0]);
	for (size_t i = 1; i < record->shape.counters; i++) {
		summary->max_internal_count =
			max_u64(summary->max_internal_count, record->counters[i]);
		summary_add_count(summary, record->counters[i]);
	}
	if (summary->total == UINT64_MAX && !was_saturated)
		warning(warnings,
		        "%s: counter overflow: the total count in the summary saturates here",
		        record->name->text);
}

struct pgokit_error *instr_summarize(const struct instr_profile *profile, bool context_sensitive,
                                     const struct warnings *warnings, struct summary *out)
{
	FOR_EACH(record, &profile->records)
		if (context_sensitive == !!(record->hash & INSTR_HASH_CONTEXT_SENSITIVE))
			instr_summary_add(out, record, warnings);
	return summary_finish(out, summary_default_cutoffs, SUMMARY_DEFAULT_CUTOFF_COUNT);
}
