// The parts of a function's name that differ from one build to the next.
#pragma once

#include "base/buffer.h"

struct symbol_parts {
	struct str path;   // of a static function's file, in an instrumentation profile; or empty
	struct str symbol; // with its suffixes
};

struct symbol_parts symbol_split(struct str name);

// What tells the file of a static function: its path, or else the number after ".__uniq.".
struct str symbol_origin(struct symbol_parts parts);

bool symbol_is_rust(struct str symbol);

// Takes the next identifier from the rest of a mangled C++ name. False if there is none.
bool symbol_next_identifier(struct str *rest, struct str *out);

// Appends what is left without ".llvm." and ".__uniq." suffixes and Rust's hashes.
void symbol_stem(struct str symbol, struct buffer *out);
