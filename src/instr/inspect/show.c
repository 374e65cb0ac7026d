#include "instr/inspect/show.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "instr/summarize.h"
#include "instr/text.h"

struct site_statistics {
	size_t sites, sites_with_values, values;
	VECTOR(size_t) sites_by_value_count;
};

struct listing {
	struct instr_survey *survey;
	const struct instr_profile *profile;
	const struct instr_show_options *options;
	struct record_source records;
	struct buffer *out;
	size_t shown;
	struct site_statistics statistics[VALUE_KIND_COUNT];
	struct ranking hot;
	struct table symbols; // for the text format
	struct arena scratch; // for the records of one visit
};

// In the order in which they are printed.
static const struct kind_wording {
	enum value_kind kind;
	const char *site_count, *results, *statistics;
} kinds[VALUE_KIND_COUNT] = {
	{ VALUE_CALL_TARGET, "Indirect Call Site Count", "Indirect Target Results",
	  "indirect call sites" },
	{ VALUE_VTABLE, "Number of instrumented vtables", "VTable Results", "vtable" },
	{ VALUE_MEMOP_SIZE, "Number of Memory Intrinsics Calls", "Memory Intrinsic Size Results",
	  "memory intrinsic calls sizes" },
};

static void listing_free(struct listing *listing)
{
	table_free(&listing->symbols);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		free(listing->statistics[kind].sites_by_value_count.items);
	ranking_free(&listing->hot);
	arena_free(&listing->scratch);
}

static struct str symbol(const struct listing *listing, uint64_t hash)
{
	const struct name *name = name_pool_find_hash(listing->profile->names, hash);

	return name ? name_str(name) : str_from("");
}

static void count_site(struct listing *listing, enum value_kind kind, size_t values)
{
	struct site_statistics *statistics = &listing->statistics[kind];

	statistics->sites++;
	statistics->sites_with_values += values > 0;
	statistics->values += values;
	while (statistics->sites_by_value_count.len <= values) {
		if (!VECTOR_PUSH(&statistics->sites_by_value_count, 0)) {
			listing->out->failed = true;
			return;
		}
	}
	statistics->sites_by_value_count.items[values]++;
}

static void show_site(struct listing *listing, const struct value_site *site, enum value_kind kind,
                      size_t index)
{
	uint64_t total = 0;

	count_site(listing, kind, site->len);
	FOR_EACH(value, site)
		total = saturating_add(total, value->count);
	FOR_EACH(value, site) {
		buffer_printf(listing->out, "\t[ %2zu, ", index);
		if (kind == VALUE_MEMOP_SIZE)
			buffer_printf(listing->out, "%4" PRIu64, value->value);
		else
			buffer_str(listing->out, symbol(listing, value->value));
		buffer_printf(listing->out, ", %10" PRIu64 " ] (%.2f%%)\n", value->count,
		              (double)value->count * 100.0 / (double)max_u64(total, 1));
	}
}

static void show_heading(struct listing *listing, const struct instr_record *record)
{
	buffer_text(listing->out, listing->shown++ ? "  " : "Counters:\n  ");
	buffer_str(listing->out, name_str(record->name));
	buffer_printf(listing->out, ":\n    Hash: 0x%016" PRIx64 "\n    Counters: %" PRIu32,
	              record->hash, record->shape.counters);
}

static bool shows_kind(const struct listing *listing, const struct instr_record *record,
                       enum value_kind kind)
{
	return listing->options->values[kind] &&
	       (kind != VALUE_MEMOP_SIZE || record->shape.sites[kind]);
}

static void show_details(struct listing *listing, const struct instr_record *record)
{
	size_t first_block = listing->profile->origin.flags & INSTR_IR ? 0 : 1;
	struct buffer *out = listing->out;

	show_heading(listing, record);
	buffer_char(out, '\n');
	if (first_block)
		buffer_printf(out, "    Function count: %" PRIu64 "\n", record->counters[0]);
	for (const struct kind_wording *it = kinds; it != kinds + VALUE_KIND_COUNT; it++)
		if (shows_kind(listing, record, it->kind))
			buffer_printf(out, "    %s: %" PRIu32 "\n", it->site_count,
			              record->shape.sites[it->kind]);
	if (listing->options->counts) {
		buffer_text(out, "    Block counts: [");
		for (size_t i = first_block; i < record->shape.counters; i++) {
			buffer_text(out, i == first_block ? "" : ", ");
			buffer_decimal(out, record->counters[i]);
		}
		buffer_text(out, "]\n");
	}
	for (const struct kind_wording *it = kinds; it != kinds + VALUE_KIND_COUNT; it++) {
		if (!shows_kind(listing, record, it->kind))
			continue;
		buffer_printf(out, "    %s:\n", it->results);
		for (size_t i = 0; i < record->shape.sites[it->kind]; i++)
			show_site(listing, instr_record_site(record, it->kind, i), it->kind, i);
	}
}

static void show_record(struct listing *listing, const struct instr_record *record,
                        enum listed_as form)
{
	struct buffer *out = listing->out;

	switch (form) {
	case LISTED_AS_TEXT:
		instr_text_write_record(record, &listing->symbols, out);
		break;
	case LISTED_AS_COVERED:
		buffer_text(out, record->name->text);
		buffer_char(out, '\n');
		break;
	case LISTED_AS_PSEUDO:
		show_heading(listing, record);
		buffer_text(out, record->counters[0] == INSTR_PSEUDO_HOT ? "    <PseudoHot>\n"
		                                                         : "    <PseudoWarm>\n");
		break;
	case LISTED_AS_BELOW_CUTOFF:
		buffer_printf(out, "  %s: (Max = %" PRIu64 " Sum = %" PRIu64 ")\n",
		              record->name->text, instr_record_max(record),
		              instr_record_sum(record));
		break;
	default:
		show_details(listing, record);
	}
}

static bool is_in_scope(const struct listing *listing, const struct record_view *view)
{
	return record_view_is_in_scope(view, &listing->profile->origin,
	                               listing->options->context_sensitive);
}

static struct pgokit_error *show_records(void *context, const struct record_view *views, size_t len)
{
	struct listing *listing = context;
	struct instr_record record;

	arena_reset(&listing->scratch);
	for (const struct record_view *view = views; view != views + len; view++) {
		enum listed_as form = instr_survey_listing(listing->survey, view);
		if (form == LISTED_NOT || !is_in_scope(listing, view))
			continue;
		if (!record_view_copy(view, &listing->scratch, &record))
			return error_no_memory();
		show_record(listing, &record, form);
		buffer_checkpoint(listing->out);
	}
	return NULL;
}

static void show_totals(const struct listing *listing, const struct summary *summary)
{
	uint64_t flags = listing->profile->origin.flags;
	uint64_t cutoff = listing->options->value_cutoff;
	struct buffer *out = listing->out;

	if (flags & INSTR_IR)
		buffer_printf(out,
		              "Instrumentation level: IR  entry_first = %d  "
		              "instrument_loop_entries = %d\n",
		              !!(flags & INSTR_ENTRY_FIRST), !!(flags & INSTR_LOOP_ENTRIES));
	else
		buffer_text(out, "Instrumentation level: Front-end\n");
	if (instr_show_selects_functions(listing->options))
		buffer_printf(out, "Functions shown: %zu\n", listing->shown);
	buffer_printf(out,
	              "Total functions: %" PRIu64 "\nMaximum function count: %" PRIu64
	              "\nMaximum internal block count: %" PRIu64
	              "\nTotal number of blocks: %" PRIu64 "\nTotal count: %" PRIu64 "\n",
	              summary->functions, summary->max_function_count, summary->max_internal_count,
	              summary->blocks, summary->total);
	if (cutoff)
		buffer_printf(out,
		              "Number of functions with maximum count (< %" PRIu64 "): %zu\n"
		              "Number of functions with maximum count (>= %" PRIu64 "): %" PRIu64
		              "\n",
		              cutoff, listing->survey->below_cutoff, cutoff,
		              summary->functions - listing->survey->below_cutoff);
}

static void show_top(const struct listing *listing)
{
	struct ranking *top = &listing->survey->top;

	ranking_finish(top);
	buffer_printf(listing->out,
	              "Top %" PRIu64 " functions with the largest internal block counts: \n",
	              listing->options->top_count);
	FOR_EACH(function, &top->functions) {
		buffer_printf(listing->out, "  %s, max count = %" PRIu64 "\n", function->name->text,
		              function->max);
		buffer_checkpoint(listing->out);
	}
}

static struct pgokit_error *rank_hot(void *context, const struct record_view *views, size_t len)
{
	struct listing *listing = context;

	for (const struct record_view *view = views; view != views + len; view++)
		if (is_in_scope(listing, view) && instr_survey_ranks(listing->survey, view) &&
		    !ranking_offer(&listing->hot, view))
			return error_no_memory();
	return NULL;
}

// The threshold is known only after the survey, so this takes a pass of its own.
static struct pgokit_error *show_hot(struct listing *listing)
{
	uint64_t threshold =
		summary_threshold(&listing->survey->summary, listing->options->hot_cutoff);
	struct pgokit_error *err;

	listing->hot = (struct ranking){ .limit = UINT64_MAX, .floor = threshold };
	if ((err = listing->records.scan(listing->records.context,
	                                 (struct record_visitor){ rank_hot, .context = listing })))
		return err;
	ranking_finish(&listing->hot);
	buffer_printf(listing->out, "# Hot count threshold: %" PRIu64 "\n", threshold);
	FOR_EACH(function, &listing->hot.functions) {
		buffer_printf(listing->out, "%s\n", function->name->text);
		buffer_checkpoint(listing->out);
	}
	return NULL;
}

static void show_statistics(const struct listing *listing, const struct kind_wording *wording)
{
	const struct site_statistics *statistics = &listing->statistics[wording->kind];

	buffer_printf(listing->out,
	              "Statistics for %s profile:\n  Total number of sites: %zu\n"
	              "  Total number of sites with values: %zu\n"
	              "  Total number of profiled values: %zu\n"
	              "  Value sites histogram:\n\tNumTargets, SiteCount\n",
	              wording->statistics, statistics->sites, statistics->sites_with_values,
	              statistics->values);
	for (size_t values = 1; values < statistics->sites_by_value_count.len; values++)
		if (statistics->sites_by_value_count.items[values])
			buffer_printf(listing->out, "\t%zu, %zu\n", values,
			              statistics->sites_by_value_count.items[values]);
}

static void show_binary_ids(const struct instr_profile *profile, struct buffer *out)
{
	if (profile->binary_ids.len || profile->origin.format == INSTR_FORMAT_INDEXED)
		buffer_text(out, "Binary IDs: \n");
	FOR_EACH(id, &profile->binary_ids) {
		buffer_hex(out, *id);
		buffer_char(out, '\n');
		buffer_checkpoint(out);
	}
}

static void show_traces(const struct listing *listing)
{
	const struct instr_profile *profile = listing->profile;

	buffer_printf(listing->out, "Temporal Profile Traces (samples=%zu seen=%" PRIu64 "):\n",
	              profile->traces.len, profile->traces_seen);
	FOR_EACH(trace, &profile->traces) {
		buffer_printf(listing->out,
		              "  Temporal Profile Trace %td (weight=%" PRIu64 " count=%zu):\n",
		              trace - profile->traces.items, trace->weight, trace->len);
		for (size_t i = 0; i < trace->len; i++) {
			buffer_text(listing->out, "    ");
			buffer_str(listing->out, symbol(listing, trace->name_hashes[i]));
			buffer_char(listing->out, '\n');
			buffer_checkpoint(listing->out);
		}
	}
}

static struct pgokit_error *show_ending(struct listing *listing)
{
	const struct instr_show_options *options = listing->options;
	const struct instr_origin *origin = &listing->profile->origin;
	bool has_cutoffs = options->cutoff_count > 0;
	struct pgokit_error *err;

	struct summary *computed = &listing->survey->summary;
	if ((options->detailed_summary || options->hot_functions) &&
	    (err = summary_finish(
		     computed, has_cutoffs ? options->cutoffs : summary_default_cutoffs,
		     has_cutoffs ? options->cutoff_count : SUMMARY_DEFAULT_CUTOFF_COUNT)))
		return err;
	const struct summary *summary = options->summary ? options->summary : computed;
	show_totals(listing, summary);
	if (options->top_count)
		show_top(listing);
	if (options->hot_functions && (err = show_hot(listing)))
		return err;
	for (const struct kind_wording *it = kinds; it != kinds + VALUE_KIND_COUNT; it++)
		if (listing->shown && options->values[it->kind])
			show_statistics(listing, it);
	if (options->detailed_summary)
		summary_print_entries(summary, listing->out);
	if (options->binary_ids)
		show_binary_ids(listing->profile, listing->out);
	if (options->version) // LLVM prints a raw file's whole version word, flags and all.
		buffer_printf(listing->out, "Profile version: %" PRIu64 "\n",
		              origin->version |
		                      (origin->format == INSTR_FORMAT_RAW ? origin->flags : 0));
	if (options->traces)
		show_traces(listing);
	return NULL;
}

struct pgokit_error *instr_show_surveyed(struct instr_survey *survey, struct record_source records,
                                         const struct warnings *warnings, struct buffer *out)
{
	const struct instr_profile *profile = survey->profile;
	const struct instr_show_options *options = survey->options;
	AUTO(listing_free) struct listing listing = { survey, profile, options, records,
		                                      .out = out };
	bool is_ir = profile->origin.flags & INSTR_IR;
	bool has_ending = !options->text && !options->covered;
	struct pgokit_error *err;

	// Check this before printing anything, because streamed output cannot be taken back.
	if (has_ending && options->hot_functions && options->cutoff_count &&
	    options->cutoffs[options->cutoff_count - 1] < options->hot_cutoff)
		return error_new(ERROR_USAGE,
		                 "the list of hot functions needs a cutoff of at least %" PRIu32,
		                 options->hot_cutoff);
	if (survey->saturated_here)
		instr_summary_warn_of_saturation(survey->saturated_here, warnings);
	if ((err = instr_survey_find_names(survey, records)))
		return err;
	for (size_t i = 0; options->text && i < profile->names->all.len; i++)
		if (!table_add(&listing.symbols, profile->names->all.items[i]->hash,
		               profile->names->all.items[i]))
			return error_no_memory();
	if (options->list_below_cutoff)
		buffer_printf(out,
		              "The list of functions with the maximum counter less than %" PRIu64
		              ":\n",
		              options->value_cutoff);
	if (options->text && is_ir)
		buffer_text(out, ":ir\n");
	if (survey->listed &&
	    (err = records.scan(records.context,
	                        (struct record_visitor){ show_records, .context = &listing })))
		return err;
	if (has_ending && (err = show_ending(&listing)))
		return err;
	return buffer_error(out);
}

static struct pgokit_error *scan_profile(const void *profile, struct record_visitor visitor)
{
	return instr_profile_visit(profile, visitor);
}

struct pgokit_error *instr_show(const struct instr_profile *profile,
                                const struct instr_show_options *options,
                                const struct warnings *warnings, struct buffer *out)
{
	AUTO(instr_survey_free) struct instr_survey survey = { profile, .options = options };
	struct pgokit_error *err = instr_profile_visit(profile, instr_survey_visitor(&survey));

	return err ? err
	           : instr_show_surveyed(&survey, (struct record_source){ scan_profile, profile },
	                                 warnings, out);
}
