#include "sample/summary.h"
#include "instr/summarize.h"
#include "library/profile.h"

// One allocation, so that the caller needs only free().
struct whole_summary {
	struct pgokit_summary head;
	struct pgokit_cutoff cutoffs[];
};

static struct pgokit_error *summarize(const struct pgokit_profile *profile, bool context_sensitive,
                                      struct summary *out)
{
	const struct merged_profile *merged = &profile->merged;

	if (profile->is_excerpt && profile->stored_summaries[context_sensitive].entries.len)
		return summary_copy(&profile->stored_summaries[context_sensitive], out);
	if (merged->is_sample && !context_sensitive)
		return sample_summarize(&merged->samples, out);
	FOR_EACH(record, &merged->instr.records)
		if (instr_record_is_context_sensitive(&merged->instr, record) == context_sensitive)
			instr_summary_add(out, record, NULL);
	return summary_finish(out, summary_default_cutoffs, SUMMARY_DEFAULT_CUTOFF_COUNT);
}

struct pgokit_error *pgokit_profile_summarize(const struct pgokit_profile *profile,
                                              int context_sensitive, struct pgokit_summary **out)
{
	AUTO(summary_free) struct summary summary = { 0 };
	struct pgokit_error *err = summarize(profile, context_sensitive != 0, &summary);

	if (err)
		return err;
	struct whole_summary *whole =
		mem_array(1, sizeof(*whole) + summary.entries.len * sizeof(*whole->cutoffs));
	if (!whole)
		return error_no_memory();
	whole->head = (struct pgokit_summary){
		.functions = summary.functions,
		.counts = summary.blocks,
		.total = summary.total,
		.max_count = summary.max_count,
		.max_function_count = summary.max_function_count,
		.max_internal_count = summary.max_internal_count,
		.cutoffs = whole->cutoffs,
	};
	FOR_EACH(entry, &summary.entries)
		whole->cutoffs[whole->head.cutoff_count++] =
			(struct pgokit_cutoff){ entry->cutoff, entry->min_count, entry->blocks };
	*out = &whole->head;
	return NULL;
}
