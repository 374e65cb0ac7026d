// Measures how similar two profiles are. Each count is normalised to a share of its profile's
// total. The overlap is the sum, over the counters that both profiles have, of the smaller of the
// two shares. For example, the counts (30, 70) and (5, 5) overlap by 0.3 + 0.5 = 80%.
#include "instr/inspect/overlap.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"

// Overlap is measured separately for each value kind, and for the edge counters.
enum {
	EDGES = VALUE_KIND_COUNT,
	MEASURE_COUNT,
};

struct totals {
	uint64_t entries;
	double of[MEASURE_COUNT];
};

// `base` and `test` hold sums of counts; the others hold shares.
struct comparison {
	struct totals base, test, common, mismatched, unique;
};

static bool same_shape(const struct instr_record *a, const struct instr_record *b)
{
	return a->shape.counters == b->shape.counters &&
	       memcmp(a->shape.sites, b->shape.sites, sizeof(a->shape.sites)) == 0;
}

// Finds the record with the same name, function hash and shape. `index` is keyed by the sum of the
// name hash and the function hash.
static struct instr_record *find_match(const struct table *index, const struct instr_record *record)
{
	struct table_search search = table_search(record->name->hash + record->hash);
	struct instr_record *other;

	while ((other = table_next(index, &search)))
		if (other->hash == record->hash && !name_compare(other->name, record->name) &&
		    same_shape(other, record))
			break;
	return other;
}

static int compare_values(const void *a, const void *b)
{
	const struct site_value *x = a, *y = b;

	return COMPARE(x->value, y->value);
}

// Sorts by value, and adds up repeats.
static void normalize_site(struct value_site *site)
{
	size_t kept = 0;

	mem_sort(site->items, site->len, sizeof(*site->items), compare_values);
	FOR_EACH(item, site) {
		struct site_value *last = kept ? &site->items[kept - 1] : NULL;
		if (last && last->value == item->value)
			last->count = saturating_add(last->count, item->count);
		else
			site->items[kept++] = *item;
	}
	site->len = kept;
}

static bool add_record(struct arena *arena, struct instr_record *into,
                       const struct instr_record *from)
{
	for (size_t i = 0; i < into->shape.counters; i++)
		into->counters[i] = saturating_add(into->counters[i], from->counters[i]);
	for (size_t i = 0; i < instr_shape_site_count(&into->shape); i++) {
		struct value_site *site = &into->sites[i], more = from->sites[i];
		if (!more.len)
			continue;
		struct value_site both = {
			arena_array(arena, site->len + more.len, sizeof(*both.items)), 0
		};
		if (!both.items)
			return false;
		FOR_EACH(item, site)
			both.items[both.len++] = *item;
		FOR_EACH(item, &more)
			both.items[both.len++] = *item;
		normalize_site(&both);
		*site = both;
	}
	return true;
}

// Keeps either the context-sensitive records or the others, adds duplicates together, and fills
// `index`. The records stay in file order.
static bool prepare(struct instr_profile *profile, bool context_sensitive, struct table *index)
{
	size_t kept = 0;

	FOR_EACH(record, &profile->records) {
		if ((profile->origin.flags & INSTR_IR) &&
		    instr_record_is_context_sensitive(profile, record) != context_sensitive)
			continue;
		// Work on a copy of the counters. Those of a pseudo count are treated as 0.
		size_t len = record->shape.counters;
		record->counters = instr_record_is_pseudo(record)
		                           ? arena_zeroed(&profile->arena, len, sizeof(uint64_t))
		                           : arena_copy(&profile->arena, record->counters, len,
		                                        sizeof(uint64_t));
		if (!record->counters)
			return false;
		struct instr_record *earlier = find_match(index, record);
		if (earlier) {
			if (!add_record(&profile->arena, earlier, record))
				return false;
			continue;
		}
		for (size_t i = 0; i < instr_shape_site_count(&record->shape); i++)
			normalize_site(&record->sites[i]);
		profile->records.items[kept] = *record;
		if (!table_add(index, record->name->hash + record->hash,
		               &profile->records.items[kept++]))
			return false;
	}
	profile->records.len = kept;
	return true;
}

static void add_sums(struct totals *sums, const struct instr_record *record)
{
	sums->of[EDGES] += (double)instr_record_sum(record);
	for (enum value_kind kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		uint64_t sum = 0;
		for (size_t i = 0; i < record->shape.sites[kind]; i++)
			FOR_EACH(item, instr_record_site(record, kind, i))
				sum = saturating_add(sum, item->count);
		sums->of[kind] += (double)sum;
	}
}

static void add_shares(struct totals *shares, const struct totals *part, const struct totals *whole)
{
	shares->entries++;
	for (size_t measure = 0; measure < MEASURE_COUNT; measure++)
		if (whole->of[measure] > 0)
			shares->of[measure] += part->of[measure] / whole->of[measure];
}

static double smaller_share(const struct comparison *c, size_t measure, uint64_t base,
                            uint64_t test)
{
	if (!base || !test)
		return 0;
	return fmin((double)base / c->base.of[measure], (double)test / c->test.of[measure]);
}

static double site_overlap(const struct comparison *c, enum value_kind kind,
                           const struct value_site *base, const struct value_site *test)
{
	double sum = 0;

	for (size_t i = 0, j = 0; i < base->len && j < test->len;) {
		int order = compare_values(&base->items[i], &test->items[j]);
		if (!order)
			sum += smaller_share(c, kind, base->items[i].count, test->items[j].count);
		i += order <= 0;
		j += order >= 0;
	}
	return sum;
}

static void add_overlap(struct comparison *c, const struct instr_record *base,
                        const struct instr_record *test)
{
	double edges = 0;

	for (size_t i = 0; i < test->shape.counters; i++)
		edges += smaller_share(c, EDGES, base->counters[i], test->counters[i]);
	c->common.of[EDGES] += edges;
	for (enum value_kind kind = 0; kind < VALUE_KIND_COUNT; kind++)
		for (size_t i = 0; i < test->shape.sites[kind]; i++)
			c->common.of[kind] +=
				site_overlap(c, kind, instr_record_site(base, kind, i),
			                     instr_record_site(test, kind, i));
}

static void print_measure(const struct comparison *c, size_t measure, struct buffer *out)
{
	static const char *const labels[MEASURE_COUNT] = {
		[VALUE_CALL_TARGET] = "IndirectCall",
		[VALUE_MEMOP_SIZE] = "MemOP",
		[VALUE_VTABLE] = "VTable",
		[EDGES] = "Edge",
	};
	const char *label = labels[measure];

	buffer_printf(out, "  %s profile overlap: %.3f%%\n", label, c->common.of[measure] * 100);
	if (c->mismatched.entries)
		buffer_printf(out, "  Mismatched count percentage (%s): %.3f%%\n", label,
		              c->mismatched.of[measure] * 100);
	if (c->unique.entries)
		buffer_printf(out, "  Percentage of %s profile only in test_profile: %.3f%%\n",
		              label, c->unique.of[measure] * 100);
	buffer_printf(out, "  %s profile base count sum: %.0f\n", label, c->base.of[measure]);
	buffer_printf(out, "  %s profile test count sum: %.0f\n", label, c->test.of[measure]);
}

static void print_comparison(const struct comparison *c, const char *entries, struct buffer *out)
{
	buffer_printf(out, "  # of %s overlap: %" PRIu64 "\n", entries, c->common.entries);
	if (c->mismatched.entries)
		buffer_printf(out, "  # of %s mismatch: %" PRIu64 "\n", entries,
		              c->mismatched.entries);
	if (c->unique.entries)
		buffer_printf(out, "  # of %s only in test_profile: %" PRIu64 "\n", entries,
		              c->unique.entries);
	print_measure(c, EDGES, out);
	for (size_t kind = 0; kind < VALUE_KIND_COUNT; kind++)
		if (c->base.of[kind] > 0 || c->test.of[kind] > 0)
			print_measure(c, kind, out);
}

static void report_function(const struct instr_record *base, const struct instr_record *test,
                            struct buffer *out)
{
	struct comparison c = { .common.entries = test->shape.counters };

	add_sums(&c.base, base);
	add_sums(&c.test, test);
	add_overlap(&c, base, test);
	buffer_text(out, "Function level:\n  Function: ");
	buffer_str(out, name_str(test->name));
	buffer_printf(out, " (Hash=%" PRIu64 ")\n", test->hash);
	print_comparison(&c, "edge counters", out);
}

static bool is_reported(const struct instr_record *test,
                        const struct instr_overlap_options *options)
{
	return instr_record_max(test) >= options->value_cutoff ||
	       (options->function && *options->function &&
	        str_contains(name_str(test->name), options->function));
}

struct pgokit_error *instr_overlap(struct instr_profile *base, struct instr_profile *test,
                                   const struct instr_overlap_options *options, struct buffer *out)
{
	AUTO(table_free) struct table base_index = { 0 };
	AUTO(table_free) struct table test_index = { 0 };
	AUTO(table_free) struct table base_names = { 0 };
	struct comparison program = { 0 };

	if (!prepare(base, options->context_sensitive, &base_index) ||
	    !prepare(test, options->context_sensitive, &test_index))
		return error_no_memory();
	FOR_EACH(record, &base->records) {
		add_sums(&program.base, record);
		if (!table_get(&base_names, record->name->hash) &&
		    !table_add(&base_names, record->name->hash, record->name))
			return error_no_memory();
	}
	FOR_EACH(record, &test->records)
		add_sums(&program.test, record);
	if (program.base.of[EDGES] < 1 || program.test.of[EDGES] < 1) {
		buffer_printf(out, "Sum of edge counts for profile %s is 0.\n",
		              program.base.of[EDGES] < 1 ? options->base_path : options->test_path);
		return buffer_error(out);
	}
	FOR_EACH(record, &test->records) {
		const struct instr_record *match = find_match(&base_index, record);
		struct totals sums = { 0 };
		add_sums(&sums, record);
		if (!table_get(&base_names, record->name->hash)) {
			add_shares(&program.unique, &sums, &program.test);
		} else if (sums.of[EDGES] < 1) { // never ran, so it cannot be a mismatch
			program.common.entries++;
		} else if (!match) {
			add_shares(&program.mismatched, &sums, &program.test);
		} else {
			program.common.entries++;
			add_overlap(&program, match, record);
			if (is_reported(record, options))
				report_function(match, record, out);
		}
	}
	buffer_printf(out,
	              "Profile overlap information for base_profile: %s and test_profile: %s\n"
	              "Program level:\n",
	              options->base_path, options->test_path);
	print_comparison(&program, "functions", out);
	return buffer_error(out);
}
