#include "cli/merge/merge_options.h"

static struct sample_output_options output;

static struct {
	bool write_vtables, merge_cold;
	int layout;
	uint64_t frames, cold_cutoff;
} given = { .frames = 1, .cold_cutoff = SUMMARY_COLD_CUTOFF };

static const struct option_choice layouts[] = {
	{ "nest", SAMPLE_LAYOUT_NESTED },
	{ "flat", SAMPLE_LAYOUT_FLAT },
	{ 0 },
};

struct option merge_sample_options[] = {
	{ "compress-all-sections", .flag = &output.write.compress,
	  .help = "Compress extbinary output with zlib" },
	{ "use-md5", .flag = &output.write.use_md5, .help = "Write hashes in place of names" },
	{ "gen-partial-profile", .flag = &output.is_partial,
	  .help = "Functions without samples need not be cold" },
	{ "split-layout", .flag = &output.write.split_layout,
	  .help = "Set functions without inlined calls apart" },
	{ "prof-sym-list", .argument = "FILE", .text = &output.symbols_path,
	  .help = "Add the program's symbols, one on each line" },
	{ "drop-profile-symbol-list", .flag = &output.drop_symbols,
	  .help = "Leave out the symbol lists of the inputs" },
	{ "extbinary-write-vtable-type-prof", .flag = &given.write_vtables,
	  .help = "Write vtable counts (if there are any)" },
	{ "convert-sample-profile-layout", .choice = &given.layout, .choices = layouts,
	  .help = "Make contexts inlined calls, or have neither" },
	{ "generate-merged-base-profiles", .flag = &output.copy_into_base,
	  .help = "Add nested contexts to the plain function too" },
	{ "sample-merge-cold-context", .flag = &given.merge_cold,
	  .help = "Shorten cold contexts, and add them up" },
	{ "sample-frame-depth-for-cold-context", .argument = "N", .number = &given.frames, .min = 1,
	  .max = UINT32_MAX, .help = "The frames that they keep (1)" },
	{ "sample-trim-cold-context", .flag = &output.cold.trim,
	  .help = "Leave out cold contexts" },
	{ "profile-summary-cutoff-cold", .argument = "N", .number = &given.cold_cutoff, .min = 1,
	  .max = SUMMARY_COLD_CUTOFF, .help = "Counts outside the top N per million are cold" },
	{ "profile-summary-cold-count", .argument = "N", .number = &output.cold.threshold,
	  .help = "Or else totals below N" },
	{ "output-size-limit", .argument = "BYTES", .number = &output.size_limit,
	  .help = "Leave out the coldest functions to fit" },
	{ 0 },
};

static void warn_unless(bool has_effect, const char *name, const char *where)
{
	if (!has_effect)
		option_warn_unused(merge_sample_options, name, where);
}

struct sample_output_options merge_sample_options_get(void)
{
	static const char without_cold[] =
		"without --sample-merge-cold-context or --sample-trim-cold-context";
	bool has_cold_count = option_is_given(merge_sample_options, "profile-summary-cold-count");
	bool reduces_cold = given.merge_cold || output.cold.trim;

	if (option_is_given(merge_sample_options, "extbinary-write-vtable-type-prof"))
		output.write.vtables =
			given.write_vtables ? SAMPLE_VTABLES_ALWAYS : SAMPLE_VTABLES_NEVER;
	output.layout = (enum sample_layout)given.layout;
	output.cold.merged_frames = given.merge_cold ? (size_t)given.frames : 0;
	output.cold_cutoff = has_cold_count ? 0 : (uint32_t)given.cold_cutoff;
	warn_unless(output.layout == SAMPLE_LAYOUT_NESTED, "generate-merged-base-profiles",
	            "without --convert-sample-profile-layout=nest");
	warn_unless(given.merge_cold, "sample-frame-depth-for-cold-context",
	            "without --sample-merge-cold-context");
	warn_unless(reduces_cold, "profile-summary-cold-count", without_cold);
	warn_unless(reduces_cold && !has_cold_count, "profile-summary-cutoff-cold",
	            reduces_cold ? "with --profile-summary-cold-count" : without_cold);
	return output;
}
