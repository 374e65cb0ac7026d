// What stands behind the public profile and its records.
#pragma once

#include <pgokit/pgokit.h>

#include "profile/merge.h"

// One of `counters` and `samples` is set, or neither for a MemProf record.
struct pgokit_function {
	const struct pgokit_profile *profile;
	const struct instr_record *counters;
	const struct sample_function *samples;
	const struct pgokit_function *inlinees; // one for each of `samples`
	uint64_t guid, total;
	size_t position; // before sorting
};

struct pgokit_profile {
	struct merged_profile merged;
	VECTOR(struct pgokit_function) functions; // by GUID
	struct table first_by_guid;
	struct table symbols; // the names of counted functions and of vtables, by GUID
	struct arena arena;   // holds the inlinees, and the path that `merged` borrows
};

// The version that a merge would write by default, or 0 if the profile's file stated none.
uint32_t library_indexed_version(const struct merged_profile *merged);
