#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "cli/common/messages.h"
#include "cli/merge/merge_options.h"

static struct instr_output_options output;
static struct merge_options merging = MERGE_OPTIONS_INIT;
static uint64_t memprof_version, memprof_seed;
static bool compress_names = true, trust_build_ids;

struct option merge_instr_options[] = {
	{ "sparse", .flag = &output.sparse, .help = "Leave out functions that never ran" },
	{ "salvage", .flag = &merging.salvage,
	  .help = "Keep whole counters of truncated raw files" },
	{ "trust-build-id", .flag = &trust_build_ids,
	  .help = "Take raw files with one build ID for one program" },
	{ "allow-mixed-kinds", .flag = &merging.allow_mixed_kinds,
	  .help = "Merge front-end with IR, or coverage with counts" },
	{ "keep-vtable-symbols", .flag = &output.keep_vtable_names,
	  .help = "Write the names of vtables" },
	{ "temporal-profile-trace-reservoir-size", .argument = "N",
	  .number = &merging.trace_capacity, .help = "Keep a sample of this many traces (100)" },
	{ "temporal-profile-max-trace-length", .argument = "N", .number = &merging.max_trace_length,
	  .help = "Cut each after this many functions (10000)" },
	{ 0 },
};

struct option merge_indexed_options[] = {
	{ "write-prev-version", .flag = &output.previous_version,
	  .help = "Write indexed version 11" },
	{ "enable-name-compression", .flag = &compress_names,
	  .help = "Compress the names of vtables (true)" },
	{ 0 },
};

struct option merge_memprof_options[] = {
	{ "memprof-version", .argument = "2|3|4", .number = &memprof_version,
	  .min = MEMPROF_OLDEST_WRITTEN_VERSION, .max = MEMPROF_NEWEST_VERSION,
	  .help = "By default 3, or 4 if the data needs it" },
	{ "memprof-full-schema", .flag = &output.memprof_full_schema,
	  .help = "Write every field of each allocation" },
	{ "memprof-random-hotness", .flag = &output.memprof_random_hotness,
	  .help = "Make allocations cold or not at random" },
	{ "memprof-random-hotness-seed", .argument = "N", .number = &memprof_seed,
	  .max = UINT32_MAX, .help = "The seed for that; 0 chooses and prints one" },
	{ 0 },
};

struct instr_output_options merge_instr_options_get(struct merge_options *merge)
{
	merge->salvage = merging.salvage;
	merge->allow_mixed_kinds = merging.allow_mixed_kinds;
	merge->trace_capacity = merging.trace_capacity;
	merge->max_trace_length = merging.max_trace_length;
	output.plain_names = !compress_names;
	output.memprof_version = (uint32_t)memprof_version;
	output.memprof_seed = (uint32_t)memprof_seed;
	if (memprof_seed && !output.memprof_random_hotness)
		warning(&printed_warnings, "--memprof-random-hotness-seed has no effect without "
		                           "--memprof-random-hotness");
	if (!memprof_seed && output.memprof_random_hotness) {
		output.memprof_seed = (uint32_t)time(NULL);
		fprintf(stderr, "random hotness seed = %" PRIu32 "\n", output.memprof_seed);
	}
	return output;
}

struct pgokit_error *merge_trusts_build_ids(bool *out)
{
	const char *setting = getenv("PGOKIT_TRUST_BUILD_ID");

	*out = trust_build_ids;
	if (option_is_given(merge_instr_options, "trust-build-id") || !setting || !*setting)
		return NULL;
	*out = strcmp(setting, "1") == 0;
	if (*out || strcmp(setting, "0") == 0)
		return NULL;
	return error_new(ERROR_USAGE, "PGOKIT_TRUST_BUILD_ID is '%s'; expected 1 or 0", setting);
}
