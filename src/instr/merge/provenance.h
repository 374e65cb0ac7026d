// What the inputs of a merge say about themselves: their kinds and the toolchains behind them.
#pragma once

#include "instr/merge/toolchains.h"

enum {
	INSTR_TRAIT_COUNT = 5
};

struct instr_input_group {
	size_t inputs;
	uint64_t flags;
	struct version_range versions; // of the oldest toolchain
};

// All zeros is an empty one.
struct instr_provenance {
	// An input without records has no say, unless all are like that.
	struct instr_input_group with_records, without_records;
	struct input_ref traits[INSTR_TRAIT_COUNT][2]; // without, with
	struct instr_toolchains toolchains;            // of the inputs with records
	struct input_ref gpu_uniformity;
	struct input_ref without_values; // raw dumps that have value sites but no value data
	size_t dumps_without_values;
	bool has_indexed_binary_ids; // from a toolchain that keeps them when merging
};

void instr_provenance_add(struct instr_provenance *provenance, const struct instr_origin *origin,
                          const struct instr_needs *needs, struct input_ref input);

static inline const struct instr_input_group *
instr_deciding_inputs(const struct instr_provenance *provenance)
{
	return provenance->with_records.inputs ? &provenance->with_records
	                                       : &provenance->without_records;
}

// Fails if the counters of two inputs mean different things, and warns if they may.
struct pgokit_error *instr_provenance_check(const struct instr_provenance *provenance,
                                            bool allow_mixed, const struct warnings *warnings);

// `path` is the first of the raw files in which that many dumps lack value data.
void instr_warn_of_missing_values(const char *path, size_t dumps, const struct warnings *warnings);
