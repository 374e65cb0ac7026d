// A static function's name in a profile starts with its source path, as the compiler was given it.
// Another build may spell that path differently.
#pragma once

#include "base/str.h"

struct static_name {
	struct str path;
	struct str
		symbol; // without the suffix that -funique-internal-linkage-names makes of the path
};

// Splits "PATH;SYMBOL", or "PATH:SYMBOL" from before LLVM 18. False for any other name.
bool static_name_parse(struct str name, struct static_name *out);

struct str static_name_symbol(struct str symbol);

// How many components two paths share at their ends. 0 if their file names differ.
size_t source_paths_shared_tail(struct str a, struct str b);
