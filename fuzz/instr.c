// Instrumentation profiles: raw, indexed and text.
#include "instr/inspect/show.h"
#include "support/harness.h"

static void show(const struct instr_profile *profile)
{
	AUTO(buffer_free) struct buffer out = { 0 };
	const struct instr_show_options everything = {
		.all_functions = true,
		.counts = true,
		.values = { true, true, true },
		.top_count = 2,
		.detailed_summary = true,
		.hot_cutoff = SUMMARY_HOT_CUTOFF,
		.binary_ids = true,
		.version = true,
		.traces = true,
	};

	succeeded(instr_show(profile, &everything, &ignored_warnings, &out));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(profile_close) struct loaded_profile loaded = { 0 };
	const struct str bytes = { (const char *)data, size };
	struct conversion how = { .instr = { .keep_vtable_names = true, .plain_names = true } };

	if (!succeeded(open_profile(bytes, &loaded)))
		return 0;
	enum profile_format format = loaded.file.format;
	if (format == PROFILE_SAMPLE || format == PROFILE_MEMPROF_RAW ||
	    format == PROFILE_MEMPROF_YAML)
		return NOT_MINE;
	try_lookups(bytes);
	if (!succeeded(profile_read(&loaded, &ignored_warnings))) {
		how.salvage = true;
		if (format == PROFILE_INSTR_RAW)
			check_round_trip(bytes, &how);
		return 0;
	}
	show(&loaded.file.instr);
	check_round_trip(bytes, &how);
	check_lookups(bytes, &how);
	// Merging lists traces and allocations instead of summing them, so for those a weight of 2
	// differs from two copies.
	if (!(loaded.file.instr.origin.flags & INSTR_TEMPORAL) &&
	    memprof_is_empty(&loaded.file.memprof))
		check_weights(bytes, &how);
	how.output.format = OUTPUT_TEXT;
	check_round_trip(bytes, &how);
	return 0;
}
