// Adding samples up. The result does not depend on the order of the additions.
//
// The bools are false when memory runs out.
#pragma once

#include "sample/model.h"

// Adds `weight` times the counts of `from`, inlinees and all, to `into`, which belongs to
// `profile`. The two must not overlap. Attributes are joined, and `into` takes the checksum if it
// has none. Inlinees that differ in checksum stay apart until sample_profile_settle().
bool sample_add_function(struct sample_profile *profile, struct sample_function *into,
                         const struct sample_function *from, uint64_t weight);

// The same for just a function's `lines` or `vtables`.
bool sample_add_lines(struct sample_profile *profile, struct sample_lines *into,
                      const struct sample_lines *from, uint64_t weight);

// Adds every function and symbol, and joins the flags. The caller checks that they are compatible.
bool sample_add_profile(struct sample_profile *into, const struct sample_profile *from,
                        uint64_t weight);

// For code that fills a function's arrays directly: sorts them and adds up repeats. The inlinees
// must have been through this already.
bool sample_normalize(struct sample_profile *profile, struct sample_function *function);

// Makes a normalized function, whose arrays are in the profile's arena, a top-level one, or adds
// it to the one that is there. Its callers are copied.
bool sample_adopt(struct sample_profile *profile, const struct sample_function *function);

// Ends a series of additions. Where versions of a function differ in checksum, keeps the one with
// the most samples; gives hashes the names that the profile has for them elsewhere; warns about
// what was dropped or saturated; and sorts the functions as sample_sort_functions() does.
struct pgokit_error *sample_profile_settle(struct sample_profile *profile,
                                           const struct warnings *warnings);
