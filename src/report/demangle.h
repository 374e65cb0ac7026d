// The names that people know C++ and Rust symbols by.
#pragma once

#include "base/buffer.h"

enum {
	// A short symbol can stand for an exponentially long name.
	DEMANGLE_MAX_LENGTH = 16384
};

// Splits a profile's name for a static function: "file;symbol", or "file:symbol" before LLVM 18.
// Any other name is all symbol.
void demangle_split(struct str name, struct str *file, struct str *symbol);

// Appends the readable form of `name`. A file before the symbol and a suffix such as ".llvm.12"
// stay. The name is appended as it is if it is not mangled, if the result would be too long, or
// if pgokit was built without libiberty.
void demangle(struct str name, struct buffer *out);
