#include "sample/summary.h"

#include "sample/add.h"

static void add_counts(struct summary *summary, const struct sample_function *function)
{
	FOR_EACH(line, &function->lines)
		summary_add_count(summary, line->count);
	FOR_EACH(inlinee, &function->inlinees)
		if (!(inlinee->function->attributes & SAMPLE_COPIED_INTO_BASE))
			add_counts(summary, inlinee->function);
}

bool sample_sum_contexts(const struct sample_profile *profile, struct sample_profile *by_name)
{
	FOR_EACH(function, &profile->functions) {
		struct sample_function *sum =
			sample_get_function(by_name, (*function)->name, SAMPLE_NO_CALLERS);
		if (!sum || !sample_add_function(by_name, sum, *function, 1))
			return false;
	}
	return true;
}

struct pgokit_error *sample_summarize(const struct sample_profile *profile, struct summary *out)
{
	AUTO(sample_profile_free) struct sample_profile by_name = { .names = profile->names };

	if (profile->flags & SAMPLE_CONTEXTS) {
		if (!sample_sum_contexts(profile, &by_name))
			return error_no_memory();
		profile = &by_name;
	}
	out->functions = profile->functions.len;
	FOR_EACH(function, &profile->functions) {
		out->max_function_count = max_u64(out->max_function_count, (*function)->head);
		add_counts(out, *function);
	}
	return summary_finish(out, summary_default_cutoffs, SUMMARY_DEFAULT_CUTOFF_COUNT);
}

uint64_t sample_entry_estimate(const struct sample_profile *profile,
                               const struct sample_function *function)
{
	const struct sample_line *line = function->lines.len ? function->lines.items : NULL;
	const struct sample_inlinee *call =
		function->inlinees.len ? function->inlinees.items : NULL;
	uint64_t count = 0;

	if ((profile->flags & SAMPLE_CONTEXTS) && function->head)
		return function->head;
	if (line && (!call || sample_location_compare(line->location, call->location) < 0)) {
		count = line->count;
	} else if (call) {
		struct sample_inlinees callees = sample_find_inlinees(function, call->location);
		FOR_EACH(callee, &callees)
			count = saturating_add(count,
			                       sample_entry_estimate(profile, callee->function));
	}
	return count ? count : function->total > 0;
}

uint64_t sample_max_count(const struct sample_function *function)
{
	uint64_t max = 0;

	FOR_EACH(line, &function->lines)
		max = max_u64(max, line->count);
	FOR_EACH(inlinee, &function->inlinees)
		max = max_u64(max, sample_max_count(inlinee->function));
	return max;
}
