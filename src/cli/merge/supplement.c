#include "profile/supplement.h"
#include "cli/common/messages.h"
#include "cli/merge/merge_options.h"

#define OPTION "supplement-instr-with-sample"

static const char *samples_path;
static double zero_share = 0.7;
static struct supplement_options options = { .min_counters = 10 };

struct option merge_supplement_options[] = {
	{ OPTION, .argument = "FILE", .text = &samples_path,
	  .help = "Raise cold functions that these samples show running" },
	{ "zero-counter-threshold", .argument = "X", .real = &zero_share,
	  .help = "Above this share of zeros, mark, not scale (0.7)" },
	{ "suppl-min-size-threshold", .argument = "N", .number = &options.min_counters,
	  .help = "Pass over functions with fewer counters (10)" },
	{ "instr-prof-cold-threshold", .argument = "N", .number = &options.cold_count,
	  .help = "The largest cold count; 0 to use the summary" },
	{ 0 },
};

struct pgokit_error *merge_supplement(struct merged_profile *merged, unsigned release)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	struct profile_file *file = &loaded.file;
	struct pgokit_error *err;

	if (!samples_path) {
		options_warn_unused(merge_supplement_options, "without --" OPTION);
		return NULL;
	}
	if (merged->is_sample)
		return error_new(ERROR_USAGE,
		                 "--" OPTION " needs instrumentation profiles as inputs, "
		                 "but they are sample profiles");
	if (zero_share < 0 || zero_share > 1)
		return error_new(ERROR_USAGE,
		                 "--zero-counter-threshold expects a number from 0 to 1, found %g",
		                 zero_share);
	if ((err = profile_open(samples_path, &(struct read_options){ 0 }, &loaded)))
		return err;
	if (file->format != PROFILE_SAMPLE)
		return error_new(ERROR_USAGE, "--" OPTION " expects a sample profile, but %s is %s",
		                 samples_path, profile_format_phrase(file->format));
	if ((err = profile_read(&loaded, &printed_warnings)) ||
	    (err = sample_origin_summarize(&file->sample_origin, &file->samples)))
		return err;
	if (!(merged->instr.origin.flags & INSTR_IR))
		warning(&printed_warnings,
		        "--" OPTION " is meant for IR-level profiles; a front end "
		        "takes the marks of hot and warm functions for counts");
	options.max_zero_share = (float)zero_share;
	options.release = release;
	return supplement_counters(&merged->instr, &file->samples, &file->sample_origin.summary,
	                           &options, &printed_warnings);
}
