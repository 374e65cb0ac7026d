// How the releases of LLVM differ, beyond which functions they have. Each constant is the first
// release with some behaviour. The files named test_releases.py have a case for each.
#pragma once

#include "format/release.h"

enum {
	// The C interface can run a pipeline of passes. That is enough for `explain`.
	LLVM_OLDEST_READER = 13,
	// pgokit knows the passes that clang runs before it reads a profile, and can write a
	// profile into a module.
	LLVM_OLDEST_WRITER = 19,

	// The inliner takes a threshold from an attribute of the call, which is how pgokit asks for
	// costs.
	LLVM_CALL_THRESHOLDS = 14,
	// The positions of variables are records beside the instructions, rather than calls.
	LLVM_DEBUG_RECORDS = 19,
	// The instrumentation pass can count the entries of loops.
	LLVM_COUNTS_LOOP_ENTRIES = 20,
	// The code generator follows the section prefix of a variable.
	LLVM_PLACES_DATA = 21,
	// Clang's early passes start by removing the attributes of heap profiles.
	LLVM_REMOVES_HEAP_ATTRIBUTES = 22,
	// The C interface can write bitcode that keeps the order of use lists.
	LLVM_KEEPS_USE_ORDER = 22,
	// In "VP" metadata, no value may be repeated, and 0 comes last whatever its count.
	LLVM_UNIQUE_VALUES = 23,
};
