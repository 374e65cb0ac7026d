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

static void add_sums(struct totals *sums, const struct function_pair *pair, enum side side)
{
	const struct function_counts *counts = pair->counts[side];
	uint64_t sum = 0;

	if (!counts)
		return;
	for (size_t i = 0; i < pair->counters; i++)
		sum = saturating_add(sum, counts->counters[i]);
	sums->of[EDGES] += (double)sum;
	const struct value_site *site = counts->sites;
	for (enum value_kind kind = 0; site && kind < VALUE_KIND_COUNT; kind++) {
		sum = 0;
		for (size_t i = 0; i < pair->sites[kind]; i++, site++)
			FOR_EACH(item, site)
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
		int order = COMPARE(base->items[i].value, test->items[j].value);
		if (!order)
			sum += smaller_share(c, kind, base->items[i].count, test->items[j].count);
		i += order <= 0;
		j += order >= 0;
	}
	return sum;
}

static void add_overlap(struct comparison *c, const struct function_pair *pair)
{
	const struct function_counts *base = pair->counts[SIDE_BASE];
	const struct function_counts *test = pair->counts[SIDE_TEST];
	double edges = 0;
	size_t site = 0;

	if (!base || !test)
		return;
	for (size_t i = 0; i < pair->counters; i++)
		edges += smaller_share(c, EDGES, base->counters[i], test->counters[i]);
	c->common.of[EDGES] += edges;
	for (enum value_kind kind = 0; base->sites && test->sites && kind < VALUE_KIND_COUNT;
	     kind++)
		for (size_t i = 0; i < pair->sites[kind]; i++, site++)
			c->common.of[kind] +=
				site_overlap(c, kind, &base->sites[site], &test->sites[site]);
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

static void report_function(const struct function_pair *pair, const struct name *name,
                            struct buffer *out)
{
	struct comparison c = { .common.entries = pair->counters };

	add_sums(&c.base, pair, SIDE_BASE);
	add_sums(&c.test, pair, SIDE_TEST);
	add_overlap(&c, pair);
	buffer_text(out, "Function level:\n  Function: ");
	buffer_str(out, name_str(name));
	buffer_printf(out, " (Hash=%" PRIu64 ")\n", pair->hash);
	print_comparison(&c, "edge counters", out);
	buffer_checkpoint(out);
}

struct pgokit_error *instr_overlap(const struct function_pairs *pairs, struct buffer *out)
{
	const struct instr_overlap_options *options = pairs->options;
	struct comparison program = { 0 };

	for (size_t i = 0; i < pairs->base_count; i++)
		add_sums(&program.base, &pairs->pairs.items[i], SIDE_BASE);
	FOR_EACH(function, &pairs->tested)
		add_sums(&program.test, &pairs->pairs.items[function->pair], SIDE_TEST);
	if (program.base.of[EDGES] < 1 || program.test.of[EDGES] < 1) {
		buffer_printf(out, "Sum of edge counts for profile %s is 0.\n",
		              program.base.of[EDGES] < 1 ? options->base_path : options->test_path);
		return buffer_error(out);
	}
	FOR_EACH(function, &pairs->tested) {
		const struct function_pair *pair = &pairs->pairs.items[function->pair];
		struct totals sums = { 0 };
		add_sums(&sums, pair, SIDE_TEST);
		if (!function->has_base_name) {
			add_shares(&program.unique, &sums, &program.test);
		} else if (sums.of[EDGES] < 1) { // never ran, so it cannot be a mismatch
			program.common.entries++;
		} else if (function->pair >= pairs->base_count) {
			add_shares(&program.mismatched, &sums, &program.test);
		} else {
			program.common.entries++;
			add_overlap(&program, pair);
			if (function->report_name)
				report_function(pair, function->report_name, out);
		}
	}
	buffer_printf(out,
	              "Profile overlap information for base_profile: %s and test_profile: %s\n"
	              "Program level:\n",
	              options->base_path, options->test_path);
	print_comparison(&program, "functions", out);
	return buffer_error(out);
}
