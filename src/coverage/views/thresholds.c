#include "coverage/views/thresholds.h"

#include <inttypes.h>

#include "coverage/views/summary.h"

static const char *const nouns[METRIC_COUNT] = {
	[METRIC_REGIONS] = "regions",
	[METRIC_FUNCTIONS] = "functions",
	[METRIC_INSTANTIATIONS] = "instantiations",
	[METRIC_LINES] = "lines",
	[METRIC_BRANCHES] = "branches",
	[METRIC_CONDITIONS] = "conditions",
};

static uint64_t place_key(const struct covered_function *function)
{
	return mix_u64((uintptr_t)function->file) ^ position_key(function->start);
}

// Counts the code of functions that are left out as missed, unless another instantiation stands for
// it.
static struct pgokit_error *add_left_out(const struct coverage *coverage, struct tallies *totals)
{
	AUTO(table_free) struct table counted = { 0 };
	AUTO(view_free) struct view scratch = { 0 };
	struct pgokit_error *err;
	struct tallies one;

	for (size_t i = 0; coverage->left_out.len && i < coverage->functions.len; i++)
		if (!table_include(&counted, place_key(&coverage->functions.items[i])))
			return error_no_memory();
	FOR_EACH(function, &coverage->left_out) {
		if (table_has(&counted, place_key(function)))
			continue;
		if ((err = summarize_function(function, &scratch, &one)))
			return err;
		if (!table_include(&counted, place_key(function)))
			return error_no_memory();
		for (size_t metric = 0; metric < METRIC_COUNT; metric++)
			totals->of[metric].total += one.of[metric].total;
	}
	return NULL;
}

static void check_metric(struct tally tally, uint64_t left_out, const char *noun, double minimum,
                         struct buffer *reasons)
{
	// One division rounds as reading the minimum did, so 57 of 100 is exactly 57.
	const double percent =
		tally.total ? (double)(100 * tally.covered) / (double)tally.total : 0;

	if (percent >= minimum)
		return;
	buffer_text(reasons, reasons->len ? "; " : "");
	if (!tally.total) {
		buffer_printf(reasons, "there are no %s, so %g%% of them cannot be covered", noun,
		              minimum);
		return;
	}
	const uint64_t hundredths =
		10000 * tally.covered / tally.total; // rounded down, to stay under the minimum
	buffer_printf(reasons,
	              "%" PRIu64 " of %" PRIu64 " %s are covered (%.2f%%), which is under %g%%",
	              tally.covered, tally.total, noun, (double)hundredths / 100, minimum);
	if (left_out)
		buffer_printf(reasons,
		              ", counting %" PRIu64 " that the output leaves out as missed",
		              left_out);
}

struct pgokit_error *check_thresholds(const struct coverage *coverage,
                                      const double minimums[METRIC_COUNT])
{
	AUTO(buffer_free) struct buffer reasons = { 0 };
	struct tallies totals = coverage->totals;
	struct pgokit_error *err = add_left_out(coverage, &totals);

	for (size_t metric = 0; !err && metric < METRIC_COUNT; metric++)
		check_metric(totals.of[metric],
		             totals.of[metric].total - coverage->totals.of[metric].total,
		             nouns[metric], minimums[metric], &reasons);
	if (err || reasons.failed || !reasons.len)
		return err ? err : buffer_error(&reasons);
	return error_new(ERROR_INVALID, "%.*s", (int)reasons.len, reasons.data);
}
