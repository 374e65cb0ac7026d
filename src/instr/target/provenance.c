#include "instr/target/provenance.h"

#include <stdio.h>

#include "instr/indexed/indexed.h"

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

static void keep_older(uint32_t *kept, uint32_t other)
{
	if (other && (!*kept || other < *kept))
		*kept = other;
}

// Returns the indexed versions that the input's toolchain may write. A front-end profile of version
// 12 without digests may be an earlier merge of clang 22's output, since without digests that looks
// the same as clang 19's. Such an input must not rule out version 13 for the others.
static struct version_range possible_versions(const struct instr_origin *origin,
                                              const struct instr_needs *needs)
{
	struct version_range range = instr_version_range(origin);

	if (range.newest == INDEXED_SHORT_HASHES - 1 && !(origin->flags & INSTR_IR) &&
	    !instr_needs_has_digests(needs))
		range.newest = INDEXED_SHORT_HASHES;
	return range;
}

void instr_provenance_add(struct instr_provenance *provenance, const struct instr_origin *origin,
                          const struct instr_needs *needs, struct input_ref input)
{
	const struct version_range versions = possible_versions(origin, needs);
	struct instr_input_group *group =
		origin->has_records ? &provenance->with_records : &provenance->without_records;

	if (origin->has_records)
		instr_toolchains_add(&provenance->toolchains, origin, needs, input);
	if (origin->lacks_values) {
		input_ref_keep_earlier(&provenance->without_values, input);
		provenance->dumps_without_values++;
	}
	group->inputs++;
	group->flags |= origin->flags;
	keep_older(&group->versions.oldest, versions.oldest);
	keep_older(&group->versions.newest, versions.newest);
	provenance->has_indexed_binary_ids |=
		origin->has_binary_ids && versions.oldest >= INDEXED_BINARY_IDS;
	if (origin->has_gpu_uniformity)
		input_ref_keep_earlier(&provenance->gpu_uniformity, input);
	for (size_t i = 0; origin->has_records && i < INSTR_TRAIT_COUNT; i++) {
		bool is_unstated = (i == LEVEL && !origin->declares_level) ||
		                   (i == ENTRY_ONLY && origin->format == INSTR_FORMAT_TEXT);
		if (!is_unstated)
			input_ref_keep_earlier(
				&provenance->traits[i][!!(origin->flags & traits[i].flag)], input);
	}
}

static bool is_refused(const struct instr_provenance *provenance, size_t trait)
{
	uint64_t flags = provenance->with_records.flags;

	return trait == LEVEL || trait == BYTE_COVERAGE ||
	       (trait == ENTRY_ONLY && (flags & (INSTR_ENTRY_FIRST | INSTR_LOOP_ENTRIES)));
}

struct pgokit_error *instr_provenance_check(const struct instr_provenance *provenance,
                                            bool allow_mixed, const struct warnings *warnings)
{
	for (size_t i = 0; !allow_mixed && i < INSTR_TRAIT_COUNT; i++) {
		const char *without = provenance->traits[i][0].path,
			   *with = provenance->traits[i][1].path;
		if (!without || !with)
			continue;
		if (is_refused(provenance, i))
			return error_new(
				ERROR_USAGE,
				"cannot merge profiles of different kinds: %s %s, and %s %s; "
				"--allow-mixed-kinds merges them anyway",
				with, traits[i].with, without, traits[i].without);
		warning(warnings, "%s %s, and %s %s; a compiler will misread the counters of one",
		        with, traits[i].with, without, traits[i].without);
	}
	const struct input_ref *bitmaps = provenance->toolchains.bitmaps;
	if (bitmaps[BITMAPS_BY_MASK].path && bitmaps[BITMAPS_BY_PATH].path)
		warning(warnings,
		        "%s has the MC/DC bitmaps of LLVM 18, and %s those of a later release; no "
		        "profile can hold both, so merge them apart for MC/DC",
		        bitmaps[BITMAPS_BY_MASK].path, bitmaps[BITMAPS_BY_PATH].path);
	if (provenance->without_values.path)
		instr_warn_of_missing_values(provenance->without_values.path,
		                             provenance->dumps_without_values, warnings);
	if (provenance->gpu_uniformity.path)
		warning(warnings, "%s: GPU uniformity data is left out: pgokit does not merge it",
		        provenance->gpu_uniformity.path);
	return NULL;
}

void instr_warn_of_missing_values(const char *path, size_t dumps, const struct warnings *warnings)
{
	char others[64] = "";

	if (dumps > 1)
		snprintf(others, sizeof(others), " (the first of %zu such dumps)", dumps);
	warning(warnings,
	        "%s: no value data%s, as is usual in continuous mode (%%c) and with the buffer "
	        "API; "
	        "if the program was killed while it wrote the file instead, the counters are whole "
	        "and are kept, as by --salvage, but whatever followed them is lost",
	        path, others);
}
