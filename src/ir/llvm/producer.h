// Tells which release of LLVM wrote some IR, without loading any.
#pragma once

#include "base/str.h"

// Recognises the magic numbers of plain bitcode and of the bitcode wrapper.
bool llvm_is_bitcode(struct str bytes);

// Returns 0 if the IR does not say. Bitcode names its writer. Text names at most the clang that
// compiled the source, and a later release may have rewritten it since.
unsigned llvm_producer(struct str bytes);
