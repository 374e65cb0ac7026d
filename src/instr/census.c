#include "instr/census.h"

#include "instr/indexed.h"

enum trait_index {
	LEVEL,
	BYTE_COVERAGE,
	ENTRY_ONLY,
	ENTRY_FIRST,
	LOOP_ENTRIES
};

static const struct trait {
	uint64_t flag;
	const char *without, *with;
} traits[INSTR_TRAIT_COUNT] = {
	[LEVEL] = { INSTR_IR, "is a front-end profile", "is an IR-level profile" },
	[BYTE_COVERAGE] = { INSTR_BYTE_COVERAGE, "has counts", "has byte coverage" },
	[ENTRY_ONLY] = { INSTR_ENTRY_ONLY, "covers whole functions",
	                 "covers only function entries" },
	[ENTRY_FIRST] = { INSTR_ENTRY_FIRST, "does not", "always counts function entries" },
	[LOOP_ENTRIES] = { INSTR_LOOP_ENTRIES, "does not", "always counts loop entries" },
};

struct version_range instr_version_range(const struct instr_origin *origin)
{
	static const struct version_range by_raw_version[] = {
		[1] = { 2, 2 },  [4] = { 5, 5 },   [5] = { 5, 7 },    [7] = { 7, 7 },
		[8] = { 7, 10 }, [9] = { 11, 11 }, [10] = { 12, 13 }, [11] = { 14, 14 },
	};

	if (origin->format != INSTR_FORMAT_RAW) {
		// Version 1 differs from 2 only in holding one record for each name.
		uint32_t version = origin->version == 1 ? INDEXED_RECORD_LISTS : origin->version;
		return (struct version_range){ version, version };
	}
	if (origin->version == 4 && origin->value_kinds < 2) // Memop sizes came with LLVM 5.
		return (struct version_range){ 4, 4 };
	if (origin->version == 8 && (origin->flags & INSTR_TEMPORAL))
		return (struct version_range){ INDEXED_TRACES, INDEXED_TRACES };
	return by_raw_version[origin->version];
}

static void keep_older(uint32_t *kept, uint32_t other)
{
	if (other && (!*kept || other < *kept))
		*kept = other;
}

void instr_census_add(struct instr_census *census, const struct instr_origin *origin,
                      struct version_range versions, struct witness input)
{
	struct instr_tally *tally =
		origin->has_records ? &census->with_records : &census->without_records;

	tally->inputs++;
	tally->flags |= origin->flags;
	keep_older(&tally->versions.oldest, versions.oldest);
	keep_older(&tally->versions.newest, versions.newest);
	census->has_indexed_binary_ids |=
		origin->has_binary_ids && versions.oldest >= INDEXED_BINARY_IDS;
	if (origin->has_gpu_uniformity)
		witness_keep_earlier(&census->gpu_uniformity, input);
	for (size_t i = 0; origin->has_records && i < INSTR_TRAIT_COUNT; i++) {
		bool is_unstated = (i == LEVEL && !origin->declares_level) ||
		                   (i == ENTRY_ONLY && origin->format == INSTR_FORMAT_TEXT);
		if (!is_unstated)
			witness_keep_earlier(&census->traits[i][!!(origin->flags & traits[i].flag)],
			                     input);
	}
}

static bool is_refused(const struct instr_census *census, size_t trait)
{
	uint64_t flags = census->with_records.flags;

	return trait == LEVEL || trait == BYTE_COVERAGE ||
	       (trait == ENTRY_ONLY && (flags & (INSTR_ENTRY_FIRST | INSTR_LOOP_ENTRIES)));
}

struct pgokit_error *instr_census_check(const struct instr_census *census, bool allow_mixed,
                                        const struct warnings *warnings)
{
	for (size_t i = 0; !allow_mixed && i < INSTR_TRAIT_COUNT; i++) {
		const char *without = census->traits[i][0].path, *with = census->traits[i][1].path;
		if (!without || !with)
			continue;
		if (is_refused(census, i))
			return error_new(
				ERROR_USAGE,
				"cannot merge profiles of different kinds: %s %s, and %s %s; "
				"--allow-mixed-kinds merges them anyway",
				with, traits[i].with, without, traits[i].without);
		warning(warnings, "%s %s, and %s %s; a compiler will misread the counters of one",
		        with, traits[i].with, without, traits[i].without);
	}
	if (census->gpu_uniformity.path)
		warning(warnings, "%s: GPU uniformity data is left out: pgokit does not merge it",
		        census->gpu_uniformity.path);
	return NULL;
}
