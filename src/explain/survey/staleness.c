#include "explain/survey/staleness.h"

#include "ir/probes.h"
#include "sample/summary.h"

// These are clang's defaults.
enum {
	HOT_CUTOFF = 800000,
	LEAST_HOT_FUNCTIONS = 50,
	REJECTED_PERCENT = 80,
};

struct tally {
	size_t functions, changed;
};

static struct tally count_changed(const struct sample_profile *profile,
                                  const struct table *checksums, uint64_t least_total)
{
	struct tally tally = { 0 };

	FOR_EACH(function, &profile->functions) {
		const struct ir_probe_checksum *code =
			table_get(checksums, (*function)->name->hash);
		if (code && (*function)->total >= least_total) {
			tally.functions++;
			tally.changed += code->checksum != (*function)->checksum;
		}
	}
	return tally;
}

struct pgokit_error *is_too_stale(const struct ir_module *ir, const struct sample_profile *profile,
                                  bool *out)
{
	AUTO_FREE struct ir_probe_checksums list = { 0 };
	AUTO(table_free) struct table checksums = { 0 };
	AUTO(summary_free) struct summary summary = { 0 };
	struct pgokit_error *err = ir_probe_checksums(ir, &list);

	*out = false;
	if (err)
		return err;
	FOR_EACH(entry, &list)
		if (!table_add(&checksums, name_hash(entry->name), entry))
			return error_no_memory();
	// The summary is costly, and seldom needed.
	if (count_changed(profile, &checksums, 0).changed * 100 <
	            (size_t)LEAST_HOT_FUNCTIONS * REJECTED_PERCENT ||
	    (err = sample_summarize(profile, &summary)))
		return err;
	struct tally hot =
		count_changed(profile, &checksums, summary_threshold(&summary, HOT_CUTOFF));
	*out = hot.functions >= LEAST_HOT_FUNCTIONS &&
	       hot.changed * 100 >= hot.functions * REJECTED_PERCENT;
	return NULL;
}
