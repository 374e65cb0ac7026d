// Adding sample counts together. The result does not depend on the order of the additions.
//
// The functions that return a bool return false when memory runs out.
#pragma once

#include "sample/model.h"

// Adds `weight` times the counts of `from` and its inlinees to `into`, which belongs to `profile`.
// The two functions must not overlap. Their attributes are ORed, and `into` takes the checksum of
// `from` if it has none. Inlinees that differ in checksum stay separate until
// sample_profile_settle().
bool sample_add_function(struct sample_profile *profile, struct sample_function *into,
                         const struct sample_function *from, uint64_t weight);

// Like sample_add_function(), but adds only a function's `lines` or `vtables`.
bool sample_add_lines(struct sample_profile *profile, struct sample_lines *into,
                      const struct sample_lines *from, uint64_t weight);

// Adds every function and symbol of `from`, and ORs the flags. The caller must check that the two
// profiles are of compatible kinds.
bool sample_add_profile(struct sample_profile *into, const struct sample_profile *from,
                        uint64_t weight);

// Sorts a function's arrays, and sums the items with equal keys. Code that fills the arrays
// directly must call this. The function's inlinees must already be normalized.
bool sample_normalize(struct sample_profile *profile, struct sample_function *function);

// Inserts `function` into the profile as a top-level function, or adds it to the existing one with
// the same name, callers and checksum. It must be normalized, and its arrays must be in the
// profile's arena, because they are not copied. Its callers are copied.
bool sample_adopt(struct sample_profile *profile, const struct sample_function *function);

// Ends a series of additions, after which the profile is called "settled". This function:
// - replaces each MD5 name with the real name, if the profile has that elsewhere;
// - keeps the version with the most samples, where versions of a function differ in checksum;
// - warns about dropped versions and saturated counts;
// - sorts the functions as sample_sort_functions() does.
struct pgokit_error *sample_profile_settle(struct sample_profile *profile,
                                           const struct warnings *warnings);
