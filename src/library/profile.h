// What stands behind the public profile and its records.
#pragma once

#include <pgokit/pgokit.h>

#include "profile/lookup.h"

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

	bool has_chosen_functions; // from pgokit_profile_open_functions()
	// Only part of the file was read. Its pool of names then stands in for `symbols`.
	bool is_excerpt;
	// The file's summaries, for an excerpt: the usual one, and the context-sensitive one.
	struct summary stored_summaries[2];
};

// The version that a merge would write by default, or 0 if the profile's file stated none.
uint32_t library_indexed_version(const struct merged_profile *merged);
