// Demangling of C++ and Rust symbols.
#pragma once

#include "base/buffer.h"

enum {
	// A short symbol can stand for an exponentially long name.
	DEMANGLE_MAX_LENGTH = 16384
};

// Splits the PGO name of a static function, which is "file;symbol", or "file:symbol" before LLVM
// 18. For any other name, `file` is empty and `symbol` is the whole name.
void demangle_split(struct str name, struct str *file, struct str *symbol);

// Appends the demangled form of `name`, keeping any file prefix and any suffix such as ".llvm.12".
// The name is appended unchanged if it is not mangled, if the result would be too long, or if
// pgokit was built without libiberty.
void demangle(struct str name, struct buffer *out);
