#include "apply/samples/match.h"

#include "apply/samples/excerpt.h"
#include "apply/samples/matcher.h"
#include "sample/summary.h"

static void matcher_free(struct sample_matcher *matcher)
{
	for (size_t i = 0; i < matcher->matches->len; i++) {
		free(matcher->units[i].sites.items);
		free((void *)matcher->units[i].inlined_code.items);
		free((void *)matcher->units[i].callees.items);
		free(matcher->units[i].imports.items);
	}
	free(matcher->units);
	table_free(&matcher->units_by_key);
	table_free(&matcher->units_by_function);
	table_free(&matcher->units_by_subprogram);
	sample_name_set_free(&matcher->names);
	table_free(&matcher->checksums);
	table_free(&matcher->debug_keys);
	sample_profile_free(&matcher->copy);
	ir_scopes_free(&matcher->scopes);
	free(matcher->costs.items);
	free(matcher->decisions.items);
	arena_free(&matcher->arena);
}

struct pgokit_error *sample_match(struct ir_module *ir, const struct sample_profile *profile,
                                  const struct profile_lookup *lookup,
                                  const struct sample_match_options *options,
                                  struct sample_matches *out)
{
	AUTO(sample_excerpt_free) struct sample_excerpt excerpt = { 0 };
	AUTO(matcher_free) struct sample_matcher matcher = {
		.ir = ir,
		.profile = lookup ? &excerpt.profile : profile,
		.mentions = &excerpt.mentions,
		.options = options,
		.matches = out,
		.copy.names = lookup ? &excerpt.names : profile->names,
		.scopes.ir = ir,
	};
	struct pgokit_error *err;

	*out = (struct sample_matches){ .is_partial = profile->flags & SAMPLE_PARTIAL };
	if (!lookup)
		err = sample_summarize(profile, &out->summary);
	else if (!(err = summary_copy(profile_lookup_summary(lookup), &out->summary)))
		err = sample_read_excerpt(ir, lookup, &excerpt);
	if (err || (err = sample_list_units(&matcher)))
		return err;
	matcher.hot_count = max_u64(summary_threshold(&out->summary, SUMMARY_HOT_CUTOFF), 1);
	if (!sample_copy_profile(&matcher))
		return error_no_memory();
	if ((err = sample_list_sites(&matcher)))
		return err;
	if (!sample_decide_inlining(&matcher))
		return error_no_memory();
	if ((err = sample_inline(&matcher)))
		return err;
	sample_remark_decisions(&matcher);
	for (size_t i = 0; i < out->len; i++)
		if (!sample_weigh(&matcher, &matcher.units[i]))
			return error_no_memory();
	return matcher.failed || matcher.scopes.failed ? error_no_memory() : NULL;
}

void sample_matches_free(struct sample_matches *matches)
{
	free(matches->items);
	summary_free(&matches->summary);
	arena_free(&matches->arena);
	*matches = (struct sample_matches){ 0 };
}
