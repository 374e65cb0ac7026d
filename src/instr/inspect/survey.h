// The first pass of `show`, which goes along with checking the file. It gathers the totals and
// prints nothing, since the file may yet prove to be damaged. A report that lists no functions
// needs no other pass.
#pragma once

#include "format/summary.h"
#include "instr/inspect/ranking.h"

struct instr_show_options {
	bool all_functions;
	const char *function; // shows names that contain it; may be NULL
	bool counts, context_sensitive, covered, text;
	bool values[VALUE_KIND_COUNT];
	uint64_t top_count;
	uint64_t value_cutoff;
	bool list_below_cutoff;
	bool detailed_summary, hot_functions;
	// The survey does not use the rest.
	const uint32_t *cutoffs; // ascending; if empty, the defaults are used
	size_t cutoff_count;
	uint32_t hot_cutoff;
	bool binary_ids, version, traces;
	// The totals to print for a profile that holds only the functions to show, or else NULL.
	const struct summary *summary;
};

static inline bool instr_show_selects_functions(const struct instr_show_options *options)
{
	return options->all_functions || (options->function && *options->function);
}

// What the report has for one record, before its totals.
enum listed_as {
	LISTED_NOT,
	LISTED_AS_TEXT,
	LISTED_AS_COVERED,
	LISTED_AS_PSEUDO,
	LISTED_AS_BELOW_CUTOFF,
	LISTED_IN_DETAIL,
};

// Set the first two members, which are borrowed, and zero the rest.
struct instr_survey {
	const struct instr_profile *profile; // It need not hold its records.
	const struct instr_show_options *options;

	struct summary summary;            // not finished
	const struct name *saturated_here; // the function that made the total saturate, if any
	size_t listed, below_cutoff;
	struct ranking top;
	// Set if the pool lacks the functions' names. The hashes of those that the listed value
	// sites refer to are then gathered here.
	bool lacks_names;
	struct table wanted_names;
	struct arena kept, scratch;
};

struct record_visitor instr_survey_visitor(struct instr_survey *survey);

// These two are for a record that is in scope.
enum listed_as instr_survey_listing(const struct instr_survey *survey,
                                    const struct record_view *view);
bool instr_survey_ranks(const struct instr_survey *survey, const struct record_view *view);

// Puts into the profile's pool the names that the listed value sites and the traces refer to.
struct pgokit_error *instr_survey_find_names(struct instr_survey *survey,
                                             struct record_source records);

void instr_survey_free(struct instr_survey *survey);
