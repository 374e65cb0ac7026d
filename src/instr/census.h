// What the inputs of a merge say about themselves: their kinds and the toolchains behind them.
#pragma once

#include "instr/toolchains.h"

enum {
	INSTR_TRAIT_COUNT = 5
};

struct instr_tally {
	size_t inputs;
	uint64_t flags;
	struct version_range versions; // of the oldest toolchain
};

// All zeros is an empty one.
struct instr_census {
	// An input without records has no say, unless all are like that.
	struct instr_tally with_records, without_records;
	struct witness traits[INSTR_TRAIT_COUNT][2]; // without, with
	struct instr_toolchains toolchains;          // of the inputs with records
	struct witness gpu_uniformity;
	struct witness without_values; // raw dumps that have value sites but no value data
	size_t dumps_without_values;
	bool has_indexed_binary_ids; // from a toolchain that keeps them when merging
};

void instr_census_add(struct instr_census *census, const struct instr_origin *origin,
                      const struct instr_needs *needs, struct witness input);

static inline const struct instr_tally *instr_census_tally(const struct instr_census *census)
{
	return census->with_records.inputs ? &census->with_records : &census->without_records;
}

// Fails if the counters of two inputs mean different things, and warns if they may.
struct pgokit_error *instr_census_check(const struct instr_census *census, bool allow_mixed,
                                        const struct warnings *warnings);

// `path` is the first of the raw files in which that many dumps lack value data.
void instr_warn_of_missing_values(const char *path, size_t dumps, const struct warnings *warnings);
