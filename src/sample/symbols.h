// The names that a profile's functions mention.
#pragma once

#include "sample/model.h"

// Calls `visit` for each mention of a name in a function: its own, its callers', and those of its
// targets, vtables and inlinees. Stops with false when `visit` does. `visit` may replace the name;
// the function's arrays are in order only while the hashes stay the same.
bool sample_visit_names(struct sample_function *function,
                        bool (*visit)(void *context, const struct name **name), void *context);

// Whether the profiled program was built with -funique-internal-linkage-names.
bool sample_has_unique_suffixes(const struct sample_profile *profile);

// All zeros is an empty set.
struct sample_name_set {
	struct name_list list; // one for each hash, spelled out if any mention is
	struct table index;    // from hash to position in `list`
	size_t hashes;         // how many are known only by hash
	bool has_twins;        // some hash is mentioned under two names
};

// Fills an empty set. False when memory runs out.
bool sample_collect_names(const struct sample_function_list *functions,
                          struct sample_name_set *out);

// Adds one more name, which `hashes` does not count. False when memory runs out.
bool sample_name_set_add(struct sample_name_set *set, const struct name *name);

// Sorts as sample_name_compare() does, and renumbers. False when memory runs out.
bool sample_name_set_sort(struct sample_name_set *set);

// `name` must be in the set.
static inline size_t sample_name_position(const struct sample_name_set *set,
                                          const struct name *name)
{
	size_t position = 0;

	table_get_index(&set->index, name->hash, &position);
	return position;
}

void sample_name_set_free(struct sample_name_set *set);
