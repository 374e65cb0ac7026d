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
	summary->max_internal_count = max_u64(
		summary->max_internal_count,
		summary_add_counts(summary, record->counters + 1, record->shape.counters - 1));
	if (summary->total == UINT64_MAX && !was_saturated)
		instr_summary_warn_of_saturation(record->name, warnings);
}

void instr_summary_keep_counts(struct summary *summary, const struct record_view *view)
{
	for (size_t i = 0; view->sum && i < view->shape.counters; i++) {
		uint64_t count = record_view_counter(view, i);
		summary->failed |= count && !VECTOR_PUSH(&summary->counts, count);
	}
}

void instr_summary_warn_of_saturation(const struct name *function, const struct warnings *warnings)
{
	warning(warnings, "%s: counter overflow: the total count in the summary saturates here",
	        function->text);
}

struct pgokit_error *instr_summarize(const struct instr_profile *profile, bool context_sensitive,
                                     const struct warnings *warnings, struct summary *out)
{
	const struct instr_record *records = profile->records.items;

	for (size_t i = 0; i < profile->records.len; i++) {
		// After a merge, the counters of adjacent records lie far apart.
		if (i + 16 < profile->records.len) {
			__builtin_prefetch(records[i + 16].counters);
			__builtin_prefetch(records[i + 16].counters +
			                   records[i + 16].shape.counters - 1);
		}
		if (context_sensitive == !!(records[i].hash & INSTR_HASH_CONTEXT_SENSITIVE))
			instr_summary_add(out, &records[i], warnings);
	}
	return summary_finish(out, summary_default_cutoffs, SUMMARY_DEFAULT_CUTOFF_COUNT);
}
