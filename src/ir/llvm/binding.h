// Opening one file of LLVM's library, and pointing the functions of api.h into it.
#pragma once

#include "base/error.h"
#include "ir/llvm/api.h"

// `file` is a path, or a name for the system's loader to look up. On failure, the library that was
// in use stays in use, and the message says what is wrong with this one.
struct pgokit_error *llvm_bind(const char *file, unsigned release);

// The release that is in use, or 0 if none has been loaded.
unsigned llvm_release(void);

// The address of a symbol in the library that is in use, or NULL.
void *llvm_symbol(const char *name);

// The library's code generator for a triple, ready for use, or NULL if it has none.
LLVMTargetRef llvm_find_target(const char *triple);
