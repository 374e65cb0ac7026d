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

static void count_function(const struct sample_function *function,
                           const struct ir_probe_checksum *code, uint64_t least_total,
                           struct tally *tally)
{
	if (function && code && function->total >= least_total) {
		tally->functions++;
		tally->changed += code->checksum != function->checksum;
	}
}

static struct tally count_changed(const struct sample_profile *profile,
                                  const struct ir_probe_checksums *list,
                                  const struct table *checksums, uint64_t least_total)
{
	struct tally tally = { 0 };

	// The contexts of a function cannot be found by its name.
	if (profile->flags & SAMPLE_CONTEXTS) {
		FOR_EACH(function, &profile->functions)
			count_function(*function, table_get(checksums, (*function)->name->hash),
			               least_total, &tally);
		return tally;
	}
	FOR_EACH(entry, list) {
		uint64_t hash = name_hash(entry->name);
		if (table_get(checksums, hash) == entry)
			count_function(sample_find_function(profile, hash, SAMPLE_NO_CALLERS),
			               entry, least_total, &tally);
	}
	return tally;
}

struct pgokit_error *is_too_stale(const struct ir_module *ir, const struct sample_profile *profile,
                                  const struct profile_lookup *lookup, bool *out)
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
	if (count_changed(profile, &list, &checksums, 0).changed * 100 <
	            (size_t)LEAST_HOT_FUNCTIONS * REJECTED_PERCENT ||
	    (!lookup && (err = sample_summarize(profile, &summary))))
		return err;
	struct tally hot = count_changed(
		profile, &list, &checksums,
		summary_threshold(lookup ? profile_lookup_summary(lookup) : &summary, HOT_CUTOFF));
	*out = hot.functions >= LEAST_HOT_FUNCTIONS &&
	       hot.changed * 100 >= hot.functions * REJECTED_PERCENT;
	return NULL;
}
