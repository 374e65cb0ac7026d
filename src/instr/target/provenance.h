// The provenance of a merge: what kinds of instrumentation its inputs have, and which toolchains
// produced them. It decides whether the inputs can be merged, and which version is written.
#pragma once

#include "instr/target/toolchains.h"

enum {
	INSTR_TRAIT_COUNT = 5
};

// Totals over a group of inputs. `flags` is the union of their flags.
struct instr_input_group {
	size_t inputs;
	uint64_t flags;
	struct version_range versions; // of the oldest toolchain
};

// All zeros describes a merge with no inputs.
struct instr_provenance {
	// Inputs without records affect the output's flags and version only if no input has
	// records.
	struct instr_input_group with_records, without_records;
	// For each trait, the earliest input that lacks it [0] and the earliest that has it [1].
	struct input_ref traits[INSTR_TRAIT_COUNT][2];
	struct instr_toolchains toolchains; // of the inputs with records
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

// Fails if two inputs have incompatible kinds of counters, such as front-end and IR-level. Warns if
// the compiler may misread the counters of one. `allow_mixed` turns both checks off.
struct pgokit_error *instr_provenance_check(const struct instr_provenance *provenance,
                                            bool allow_mixed, const struct warnings *warnings);

// Warns that `dumps` raw dumps lack value data. `path` is the first file that has such a dump.
void instr_warn_of_missing_values(const char *path, size_t dumps, const struct warnings *warnings);
