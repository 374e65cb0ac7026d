// A profile's list of all the symbols in its program, which may mix names with MD5 hashes.
#pragma once

#include "sample/symbols.h"

// Whether the list has `name`, spelled out or as its hash.
bool sample_lists_symbol(const struct sample_profile *profile, struct str name);

// Fills an empty list with the symbols that can be spelled out, sorted. A hash finds its name among
// the other symbols or in `mentioned`; `nameless` counts those that do not. False when memory runs
// out.
bool sample_spell_symbols(const struct sample_profile *profile,
                          const struct sample_name_set *mentioned, struct name_list *out,
                          size_t *nameless);
