// Which of a module's functions a name in a profile means.
#pragma once

#include "apply/samples/matcher.h"

// Drops the suffixes that ThinLTO and function splitting add: "f.part.0.llvm.7" is "f".
struct str sample_plain_name(struct str name);

struct str sample_without_unique_suffix(struct str name);

// A unique name is mangled even in C: "_ZL4notei" is "note". Any other name stays as it is.
struct str sample_c_name(struct str mangled);

// The hash under which the profile would have a function of this name.
uint64_t sample_key(const struct sample_matcher *matcher, struct str name);

// NULL if the module does not define it.
static inline struct sample_unit *sample_unit_by_key(const struct sample_matcher *matcher,
                                                     uint64_t key)
{
	return table_get(&matcher->units_by_key, key);
}

// The function's own records in the copy, or NULL.
static inline struct sample_function *sample_unit_records(const struct sample_matcher *matcher,
                                                          const struct sample_unit *unit)
{
	return sample_find_function(&matcher->copy, unit->key, SAMPLE_NO_CALLERS);
}
