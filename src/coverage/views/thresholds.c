#include "coverage/views/thresholds.h"

#include <inttypes.h>

static const char *const nouns[METRIC_COUNT] = {
	[METRIC_REGIONS] = "regions",
	[METRIC_FUNCTIONS] = "functions",
	[METRIC_INSTANTIATIONS] = "instantiations",
	[METRIC_LINES] = "lines",
	[METRIC_BRANCHES] = "branches",
	[METRIC_CONDITIONS] = "conditions",
};

struct pgokit_error *check_thresholds(const struct coverage *coverage,
                                      const double minimums[METRIC_COUNT])
{
	AUTO(buffer_free) struct buffer reasons = { 0 };
	bool has_minimum = false;

	for (size_t metric = 0; metric < METRIC_COUNT; metric++) {
		const struct tally tally = coverage->totals.of[metric];
		has_minimum |= minimums[metric] > 0;
		// One division rounds as reading the minimum did, so 57 of 100 is exactly 57.
		const double percent =
			tally.total ? (double)(100 * tally.covered) / (double)tally.total : 0;
		if (percent >= minimums[metric])
			continue;
		buffer_text(&reasons, reasons.len ? "; " : "");
		if (tally.total)
			buffer_printf(&reasons,
			              "%" PRIu64 " of %" PRIu64
			              " %s are covered (%.2f%%), which is under %g%%",
			              tally.covered, tally.total, nouns[metric],
			              (double)(uint64_t)(100 * percent) / 100, minimums[metric]);
		else
			buffer_printf(&reasons,
			              "there are no %s, so %g%% of them cannot be covered",
			              nouns[metric], minimums[metric]);
	}
	if (has_minimum && coverage->mismatched_files.len)
		buffer_printf(&reasons,
		              "%sthe share that is covered is not known, since functions with "
		              "mismatched data, as in %s, are left out",
		              reasons.len ? "; " : "", coverage->mismatched_files.items[0]->path);
	if (reasons.failed || !reasons.len)
		return buffer_error(&reasons);
	return error_new(ERROR_INVALID, "%.*s", (int)reasons.len, reasons.data);
}
