#include "instr/inspect/show.h"

#include <inttypes.h>

#include "base/numbers.h"
#include "instr/summarize.h"
#include "instr/text.h"

struct site_statistics {
	size_t sites, sites_with_values, values;
	VECTOR(size_t) sites_by_value_count;
};

struct ranked_function {
	const struct instr_record *record;
	uint64_t max;
};

struct listing {
	const struct instr_profile *profile;
	const struct instr_show_options *options;
	const struct warnings *warnings;
	struct buffer *out;
	struct summary summary;
	size_t shown, below_cutoff;
	struct site_statistics statistics[VALUE_KIND_COUNT];
	VECTOR(struct ranked_function) ranking;
	struct table symbols; // for the text format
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
	summary_free(&listing->summary);
	table_free(&listing->symbols);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++)
		free(listing->statistics[kind].sites_by_value_count.items);
	free(listing->ranking.items);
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

static bool selects_functions(const struct instr_show_options *options)
{
	return options->all_functions || (options->function && *options->function);
}

static void visit_record(struct listing *listing, const struct instr_record *record)
{
	const struct instr_show_options *options = listing->options;
	bool is_selected =
		selects_functions(options) &&
		(options->all_functions || str_contains(name_str(record->name), options->function));
	uint64_t max = instr_record_max(record);
	struct buffer *out = listing->out;

	if (is_selected && options->text) {
		instr_text_write_record(record, &listing->symbols, out);
		return;
	}
	instr_summary_add(&listing->summary, record, listing->warnings);
	if (options->covered) {
		if (max)
			buffer_printf(out, "%s\n", record->name->text);
	} else if (instr_record_is_pseudo(record)) {
		if (is_selected) {
			show_heading(listing, record);
			buffer_text(out, record->counters[0] == INSTR_PSEUDO_HOT
			                         ? "    <PseudoHot>\n"
			                         : "    <PseudoWarm>\n");
		}
	} else if (max < options->value_cutoff) {
		listing->below_cutoff++;
		if (options->list_below_cutoff)
			buffer_printf(out, "  %s: (Max = %" PRIu64 " Sum = %" PRIu64 ")\n",
			              record->name->text, max, instr_record_sum(record));
	} else if (!options->list_below_cutoff) {
		out->failed |=
			!VECTOR_PUSH(&listing->ranking, (struct ranked_function){ record, max });
		if (is_selected)
			show_details(listing, record);
	}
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
	if (selects_functions(listing->options))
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
		              cutoff, listing->below_cutoff, cutoff,
		              summary->functions - listing->below_cutoff);
}

static int compare_ranks(const void *a, const void *b)
{
	const struct ranked_function *x = a, *y = b;

	return x->max != y->max ? COMPARE(y->max, x->max) : COMPARE(x->record, y->record);
}

static void show_ranking(struct listing *listing)
{
	const struct instr_show_options *options = listing->options;
	struct buffer *out = listing->out;

	if (options->top_count || options->hot_functions)
		mem_sort(listing->ranking.items, listing->ranking.len,
		         sizeof(struct ranked_function), compare_ranks);
	if (options->top_count)
		buffer_printf(
			out, "Top %" PRIu64 " functions with the largest internal block counts: \n",
			options->top_count);
	for (size_t i = 0; i < min_u64(options->top_count, listing->ranking.len); i++)
		buffer_printf(out, "  %s, max count = %" PRIu64 "\n",
		              listing->ranking.items[i].record->name->text,
		              listing->ranking.items[i].max);
	if (!options->hot_functions)
		return;
	uint64_t threshold = summary_threshold(&listing->summary, options->hot_cutoff);
	buffer_printf(out, "# Hot count threshold: %" PRIu64 "\n", threshold);
	FOR_EACH(function, &listing->ranking)
		if (function->max >= threshold)
			buffer_printf(out, "%s\n", function->record->name->text);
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
		for (size_t i = 0; i < id->len; i++)
			buffer_printf(out, "%02x", (uint8_t)id->data[i]);
		buffer_char(out, '\n');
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
		}
	}
}

static struct pgokit_error *show_ending(struct listing *listing)
{
	const struct instr_show_options *options = listing->options;
	const struct instr_origin *origin = &listing->profile->origin;
	bool has_cutoffs = options->cutoff_count > 0;
	struct pgokit_error *err;

	if ((err = summary_finish(
		     &listing->summary, has_cutoffs ? options->cutoffs : summary_default_cutoffs,
		     has_cutoffs ? options->cutoff_count : SUMMARY_DEFAULT_CUTOFF_COUNT)))
		return err;
	const struct summary *summary = options->summary ? options->summary : &listing->summary;
	show_totals(listing, summary);
	show_ranking(listing);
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

struct pgokit_error *instr_show(const struct instr_profile *profile,
                                const struct instr_show_options *options,
                                const struct warnings *warnings, struct buffer *out)
{
	AUTO(listing_free) struct listing listing = {
		.profile = profile, .options = options, .warnings = warnings, .out = out
	};
	bool is_ir = profile->origin.flags & INSTR_IR;
	bool has_ending = !options->text && !options->covered;
	struct pgokit_error *err;

	// Check this before printing anything, because streamed output cannot be taken back.
	if (has_ending && options->hot_functions && options->cutoff_count &&
	    options->cutoffs[options->cutoff_count - 1] < options->hot_cutoff)
		return error_new(ERROR_USAGE,
		                 "the list of hot functions needs a cutoff of at least %" PRIu32,
		                 options->hot_cutoff);
	// A profile of a few records has the names of their call targets in its pool only.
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
	FOR_EACH(record, &profile->records) {
		if (!is_ir || instr_record_is_context_sensitive(profile, record) ==
		                      options->context_sensitive)
			visit_record(&listing, record);
		buffer_checkpoint(out);
	}
	if (has_ending && (err = show_ending(&listing)))
		return err;
	return buffer_error(out);
}
