// Handles the parts of a function's name that differ from one build to the next.
#pragma once

#include "base/buffer.h"

struct symbol_parts {
	struct str path;   // a static function's file in an instrumentation profile; or empty
	struct str symbol; // with its suffixes
};

struct symbol_parts symbol_split(struct str name);

// Returns the part of a static function's name that identifies its source file: the path, or else
// the ".__uniq." suffix. The result is empty if the name has neither.
struct str symbol_origin(struct symbol_parts parts);

bool symbol_is_rust(struct str symbol);

// Takes the next length-prefixed identifier from the rest of a mangled C++ name. Returns false if
// there is none.
bool symbol_next_identifier(struct str *rest, struct str *out);

// Appends the symbol without its ".llvm.", ".part." and ".__uniq." suffixes, and without Rust's
// hashes.
void symbol_stem(struct str symbol, struct buffer *out);

// Whether two names in a profile are the same but for their paths and what symbol_stem() removes.
bool symbol_stems_are_equal(struct str a, struct str b);
