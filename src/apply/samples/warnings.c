#include "apply/samples/warnings.h"

#include <inttypes.h>

#include "ir/metadata.h"
#include "ir/values.h"

#define NO_DEBUG_INFO                                                                              \
	"%s: No debug information found in function %s, so its samples cannot be used; compile "   \
	"with %s"

static const char *line_flags(const struct ir_module *ir)
{
	return ir_is_from_rustc(ir) ? "-Cdebuginfo=1 -Zdebug-info-for-profiling"
	                            : "-gline-tables-only -fdebug-info-for-profiling";
}

static void warn_of_unused_samples(const struct ir_module *ir, const struct sample_match *match,
                                   uint64_t hot_count)
{
	const char *name = ir_name(match->function).data;

	if (match->outcome == SAMPLES_NO_DEBUG_INFO)
		warning(ir->warnings, NO_DEBUG_INFO, ir->path, name, line_flags(ir));
	else if (match->stale)
		warning(ir->warnings,
		        "%s: the control flow of %s has changed since it was profiled (checksum "
		        "mismatch); %" PRIu64 " samples are not used",
		        ir->path, name, match->stale);
	// Warn only about hot functions, because a few stray samples can easily fall on lines that
	// have no instruction of their own.
	else if (match->outcome == SAMPLES_NO_RECORD_FITS && match->samples >= hot_count)
		warning(ir->warnings,
		        "%s: none of the %" PRIu64 " samples of %s is on a line that it has; was "
		        "the profile made from other source?",
		        ir->path, match->samples, name);
}

struct pgokit_error *check_sample_matches(const struct ir_module *ir,
                                          const struct sample_matches *matches, bool may_use_none)
{
	const struct sample_match *without_lines = NULL, *without_suffix = NULL;
	bool any_matched = false;

	FOR_EACH(match, matches) {
		if (match->outcome == SAMPLES_NO_PROBES)
			return error_new(
				ERROR_INVALID,
				"%s: the profile counts pseudo-probes, but function %s has "
				"none; compile with -fpseudo-probe-for-profiling, or add --prepare "
				"if this is the front end's output",
				ir->path, ir_name(match->function).data);
		if (match->outcome == SAMPLES_NO_DEBUG_INFO && !without_lines)
			without_lines = match;
		if (match->lacks_unique_suffix && match->outcome != SAMPLES_MATCHED)
			without_suffix = match;
		any_matched |= match->outcome == SAMPLES_MATCHED;
	}
	if (without_lines && !any_matched && !may_use_none)
		return error_new(ERROR_INVALID, NO_DEBUG_INFO, ir->path,
		                 ir_name(without_lines->function).data, line_flags(ir));
	if (without_suffix)
		warning(ir->warnings,
		        "%s: the profile has unique names for static functions such as %s; to use "
		        "their samples, compile with -funique-internal-linkage-names",
		        ir->path, ir_name(without_suffix->function).data);
	FOR_EACH(match, matches)
		warn_of_unused_samples(ir, match,
		                       summary_threshold(&matches->summary, SUMMARY_HOT_CUTOFF));
	return NULL;
}

void warn_of_poor_sample_fit(const struct ir_module *ir, const struct sample_matches *matches,
                             bool was_prepared)
{
	uint64_t samples = 0, applied = 0, discriminated = 0;
	size_t absent = 0;

	FOR_EACH(match, matches) {
		absent += match->outcome == SAMPLES_ABSENT;
		if (match->outcome != SAMPLES_MATCHED)
			continue;
		samples = saturating_add(samples, match->samples);
		applied = saturating_add(applied, match->applied);
		discriminated = saturating_add(discriminated, match->discriminated);
	}
	if (absent && absent == matches->len)
		warning(ir->warnings, "%s: the profile has none of this module's functions",
		        ir->path);
	else if (discriminated && !matches->has_discriminators && !was_prepared)
		warning(ir->warnings,
		        "%s: %" PRIu64
		        " samples are not used, because they have discriminators and "
		        "the code has none; add --prepare with the profiled build's level, or "
		        "--ignore-discriminators",
		        ir->path, discriminated);
	else if (applied < samples - applied)
		warning(ir->warnings,
		        "%s: only %" PRIu64 " of %" PRIu64 " samples found an instruction; was the "
		        "profile made from other source?",
		        ir->path, applied, samples);
}
