// The profile symbol list holds all symbols of the profiled program, as names or as MD5 hashes.
#pragma once

#include "sample/symbols.h"

// Whether the list has `name`, either as text or as its MD5.
bool sample_lists_symbol(const struct sample_profile *profile, struct str name);

// Fills an empty list with the symbols whose real names are known, sorted. The name for a hash is
// looked up among the other symbols and in `mentioned`. `*nameless` counts the hashes for which
// none is found. Returns false when memory runs out.
bool sample_spell_symbols(const struct sample_profile *profile,
                          const struct sample_name_set *mentioned, struct name_list *out,
                          size_t *nameless);
