#include "cli/apply/apply_options.h"

#include <limits.h>

#include "apply/samples/match.h"
#include "cli/apply/profile_options.h"
#include "cli/common/read_options.h"

static struct {
	uint64_t max_value_records, inline_threshold;
	bool print_prefixes, ignore_discriminators, no_inference, no_inline, print_remarks;
} given = { .inline_threshold = SAMPLE_DEFAULT_INLINE_THRESHOLD };

const struct option_choice prepare_levels[] = {
	{ "O0", LEVEL_O0 },
	{ "O1", LEVEL_O1 },
	{ "O2", LEVEL_O2 },
	{ "O3", LEVEL_O3 },
	{ "Os", LEVEL_OS },
	{ "Oz", LEVEL_OZ },
	{ 0 },
};

struct option value_options[] = {
	{ "max-value-records", .argument = "N", .number = &given.max_value_records,
	  .max = INSTR_MAX_SITE_VALUES, .help = "For each site (3 targets, 4 sizes, 6 vtables)" },
	{ 0 },
};

struct option static_data_options[] = {
	{ "print-static-data-prefix", .flag = &given.print_prefixes,
	  .help = "Log each variable's section prefix to stderr" },
	{ 0 },
};

struct option sample_options[] = {
	{ "inline-threshold", .argument = "N", .number = &given.inline_threshold, .max = INT_MAX,
	  .help = "Inline hot calls that cost less (3000)" },
	{ "no-inline", .flag = &given.no_inline, .help = "Give all contexts to their callees" },
	{ "ignore-discriminators", .flag = &given.ignore_discriminators,
	  .help = "Add up the records of each line" },
	{ "no-inference", .flag = &given.no_inference,
	  .help = "Write counts as sampled, consistent or not" },
	{ "print-remarks", .flag = &given.print_remarks,
	  .help = "Say on stderr what was inlined and weighed" },
	{ 0 },
};

static size_t value_limit(enum value_kind kind)
{
	static const size_t defaults[VALUE_KIND_COUNT] = {
		[VALUE_CALL_TARGET] = 3,
		[VALUE_MEMOP_SIZE] = 4,
		[VALUE_VTABLE] = 6,
	};

	return option_is_given(value_options, "max-value-records") ? given.max_value_records
	                                                           : defaults[kind];
}

static void warn_of_unused_options(const struct profile_set *profiles)
{
	if (!profiles->samples)
		options_warn_unused(sample_read_options, "without a sample profile");
	if (!profiles->counters && !profiles->samples)
		options_warn_unused(value_options, "on a data access profile");
	if (!profiles->samples)
		options_warn_unused(sample_options, "without a sample profile");
	if (!profiles->accesses)
		options_warn_unused(static_data_options, "without a data access profile");
}

struct pgokit_error *apply_options_load(const struct warnings *warnings,
                                        struct profile_set *profiles,
                                        struct apply_settings *settings)
{
	struct pgokit_error *err;

	if ((err = profiles_read(profiles_given(), PROFILE_ON_DEMAND, warnings, profiles)) ||
	    (err = apply_check_profiles(profiles, warnings)))
		return err;
	warn_of_unused_options(profiles);
	*settings = (struct apply_settings){
		.logs_data_prefixes = given.print_prefixes,
		.inline_threshold = (int)given.inline_threshold,
		.ignore_discriminators = given.ignore_discriminators,
		.no_inference = given.no_inference,
		.no_inline = given.no_inline,
		.logs_remarks = given.print_remarks,
	};
	for (enum value_kind kind = 0; kind < VALUE_KIND_COUNT; kind++)
		settings->value_limits[kind] = value_limit(kind);
	return NULL;
}
