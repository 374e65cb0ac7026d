// The profiles that a user gives for one program, merged by kind. Samples and data accesses can be
// used together but cannot be merged into one profile, so a set may hold two.
#pragma once

#include "profile/input_list.h"
#include "profile/lookup.h"

enum profile_extent {
	PROFILE_WHOLE,
	// If the set has a `lookup`, its counters or samples get their flags but no functions.
	PROFILE_ON_DEMAND,
};

// All zeros is an empty one. A filled one points into itself, and must not move.
struct profile_set {
	// NULL for a kind that was not given. There are never both counters and samples.
	const struct instr_profile *counters;
	struct sample_profile *samples;
	const struct memprof_profile *memprof;
	const struct memprof_profile *accesses; // `memprof`, if it has data accesses
	// The open file of the counters or samples, or NULL unless there is just one, and it allows
	// look-ups.
	const struct profile_lookup *lookup;
	const char *title; // the first path, for messages

	struct input_list inputs;
	struct merged_profile merged, beside_samples;
	struct profile_lookup file;
};

// Reads `inputs`, which the caller has filled, and sets the pointers to the kinds.
struct pgokit_error *profile_set_merge(struct profile_set *profiles,
                                       const struct read_options *read, enum profile_extent extent,
                                       const struct warnings *warnings);

// The version of the set's only file, if that is an indexed one, and otherwise 0.
uint32_t profile_set_indexed_version(const struct profile_set *profiles);

// Fails if `output`, which may be NULL, is one of the set's files.
struct pgokit_error *profile_set_check_spared(const struct profile_set *profiles,
                                              const char *output);

void profile_set_free(struct profile_set *profiles);
