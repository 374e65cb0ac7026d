#include "instr/inspect/survey.h"

#include "instr/summarize.h"

enum listed_as instr_survey_listing(const struct instr_survey *survey,
                                    const struct record_view *view)
{
	const struct instr_show_options *options = survey->options;
	bool is_selected = instr_show_selects_functions(options) &&
	                   (options->all_functions || str_contains(view->name, options->function));

	if (is_selected && options->text)
		return LISTED_AS_TEXT;
	if (options->covered)
		return record_view_max(view) ? LISTED_AS_COVERED : LISTED_NOT;
	if (record_view_is_pseudo(view))
		return is_selected ? LISTED_AS_PSEUDO : LISTED_NOT;
	if (record_view_max(view) < options->value_cutoff)
		return options->list_below_cutoff ? LISTED_AS_BELOW_CUTOFF : LISTED_NOT;
	return is_selected && !options->list_below_cutoff ? LISTED_IN_DETAIL : LISTED_NOT;
}

bool instr_survey_ranks(const struct instr_survey *survey, const struct record_view *view)
{
	return !record_view_is_pseudo(view) && !survey->options->list_below_cutoff &&
	       record_view_max(view) >= survey->options->value_cutoff;
}

static bool want_names(struct instr_survey *survey, const struct record_view *view)
{
	const struct instr_show_options *options = survey->options;
	struct instr_record record = { .shape = view->shape };

	if (view->pooled_name || !record_view_has_values(view) ||
	    !(options->text || options->values[VALUE_CALL_TARGET] || options->values[VALUE_VTABLE]))
		return true;
	arena_reset(&survey->scratch);
	if (!(record.sites = record_view_copy_sites(view, &survey->scratch)))
		return false;
	for (enum value_kind kind = 0; kind < VALUE_KIND_COUNT; kind++)
		for (size_t i = 0; kind != VALUE_MEMOP_SIZE && i < view->shape.sites[kind]; i++)
			FOR_EACH(value, instr_record_site(&record, kind, i))
				if (!table_include(&survey->wanted_names, value->value))
					return false;
	return true;
}

static bool add_record(struct instr_survey *survey, const struct record_view *view)
{
	const struct instr_show_options *options = survey->options;
	enum listed_as listing = instr_survey_listing(survey, view);

	survey->listed += listing != LISTED_NOT;
	if ((listing == LISTED_AS_TEXT || listing == LISTED_IN_DETAIL) && !want_names(survey, view))
		return false;
	if (listing == LISTED_AS_TEXT || record_view_is_pseudo(view))
		return true;
	const struct record_totals totals = { 1, view->shape.counters, view->first_count,
		                              view->max_later_count, .sum = view->sum };
	instr_summary_add_totals(&survey->summary, &totals);
	if (options->detailed_summary || options->hot_functions)
		instr_summary_keep_counts(&survey->summary, view);
	if (survey->summary.total == UINT64_MAX && !survey->saturated_here &&
	    !(survey->saturated_here = record_view_keep_name(view, &survey->kept)))
		return false;
	survey->below_cutoff += record_view_max(view) < options->value_cutoff;
	return !instr_survey_ranks(survey, view) || ranking_offer(&survey->top, view);
}

static struct pgokit_error *add_records(void *context, const struct record_view *views, size_t len)
{
	struct instr_survey *survey = context;

	for (const struct record_view *view = views; view != views + len; view++) {
		survey->lacks_names |= !view->pooled_name;
		if (record_view_is_in_scope(view, &survey->profile->origin,
		                            survey->options->context_sensitive) &&
		    !add_record(survey, view))
			return error_no_memory();
	}
	return NULL;
}

// Accepts the totals if all the records are in scope, and none of them needs attention of its own.
static bool take_totals(void *context, const struct record_totals *totals)
{
	struct instr_survey *survey = context;
	uint64_t max = max_u64(totals->max_first_count, totals->max_later_count);
	// If this is small, nothing saturates or wraps, and there is no pseudo count.
	uint64_t highest_total =
		saturating_add(survey->summary.total, saturating_multiply(max, totals->counters));

	if (highest_total > INSTR_MAX_COUNT || (survey->top.limit && max >= survey->top.floor) ||
	    ((survey->profile->origin.flags & INSTR_IR) &&
	     (totals->hash_bits & INSTR_HASH_CONTEXT_SENSITIVE)))
		return false;
	instr_summary_add_totals(&survey->summary, totals);
	survey->lacks_names = true;
	return true;
}

static bool asks_only_for_totals(const struct instr_show_options *options)
{
	return !instr_show_selects_functions(options) && !options->context_sensitive &&
	       !options->covered && !options->value_cutoff && !options->detailed_summary &&
	       !options->hot_functions;
}

struct record_visitor instr_survey_visitor(struct instr_survey *survey)
{
	survey->top.limit = survey->options->top_count;
	return (struct record_visitor){ add_records, survey,
		                        asks_only_for_totals(survey->options) ? take_totals
		                                                              : NULL };
}

static struct pgokit_error *intern_wanted(void *context, const struct record_view *views,
                                          size_t len)
{
	const struct instr_survey *survey = context;

	for (size_t i = 0; i < len; i++)
		table_prefetch(&survey->wanted_names, views[i].name_hash);
	for (const struct record_view *view = views; view != views + len; view++)
		if (table_has(&survey->wanted_names, view->name_hash) &&
		    !name_pool_add(survey->profile->names, view->name, view->name_hash))
			return error_no_memory();
	return NULL;
}

struct pgokit_error *instr_survey_find_names(struct instr_survey *survey,
                                             struct record_source records)
{
	if (!survey->lacks_names)
		return NULL;
	FOR_EACH(trace, &survey->profile->traces)
		for (size_t i = 0; survey->options->traces && i < trace->len; i++)
			if (!table_include(&survey->wanted_names, trace->name_hashes[i]))
				return error_no_memory();
	if (!survey->wanted_names.len)
		return NULL;
	return records.scan(records.context,
	                    (struct record_visitor){ intern_wanted, .context = survey });
}

void instr_survey_free(struct instr_survey *survey)
{
	summary_free(&survey->summary);
	ranking_free(&survey->top);
	table_free(&survey->wanted_names);
	arena_free(&survey->kept);
	arena_free(&survey->scratch);
}
