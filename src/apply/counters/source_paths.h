// In a profile, a static function's name starts with its source path, spelled as it was given to
// the compiler. These functions help to match names from builds that spell the path differently.
#pragma once

#include "base/str.h"

struct static_name {
	struct str path;
	// The suffix that -funique-internal-linkage-names derives from the path is removed.
	struct str symbol;
};

// Splits "PATH;SYMBOL", or the "PATH:SYMBOL" used before LLVM 18. Returns false for any other name.
bool static_name_parse(struct str name, struct static_name *out);

// Returns the symbol without its ".__uniq." suffix.
struct str static_name_symbol(struct str symbol);

// Returns the last component of the path, once "." and ".." are resolved.
struct str source_paths_base_name(struct str path);

// Returns how many trailing components two paths share, which is 0 if their base names differ.
size_t source_paths_shared_tail(struct str a, struct str b);
