// Maps the names in a profile to the module's functions.
#pragma once

#include "apply/samples/matcher.h"

// Drops the suffixes that ThinLTO and function splitting add: "f.part.0.llvm.7" is "f".
struct str sample_plain_name(struct str name);

struct str sample_without_unique_suffix(struct str name);

// Returns the identifier in a static function's mangled name: "_ZL4notei" gives "note". Any other
// name is returned unchanged. -funique-internal-linkage-names mangles names in this way even in C.
struct str sample_c_name(struct str mangled);

// The hash under which the profile would have a function of this name.
uint64_t sample_key(const struct sample_matcher *matcher, struct str name);

// Returns the unit that owns this key, or NULL if the module defines no such function.
static inline struct sample_unit *sample_unit_by_key(const struct sample_matcher *matcher,
                                                     uint64_t key)
{
	return table_get(&matcher->units_by_key, key);
}

// Returns the function's top-level records in the copy of the profile, or NULL.
static inline struct sample_function *sample_unit_records(const struct sample_matcher *matcher,
                                                          const struct sample_unit *unit)
{
	return sample_find_function(&matcher->copy, unit->key, SAMPLE_NO_CALLERS);
}
