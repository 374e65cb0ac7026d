// Handles "!srcloc" metadata, which gives the position of a call or of inline assembly as an offset
// into the front end's copy of the source.
#pragma once

#include "ir/module.h"

// Points every "!srcloc" at the start of the main file. When clang compiles IR, it takes the
// offsets to be in the IR file, and can crash on them. They cannot simply be removed, because clang
// would then not diagnose calls to functions that have the error or warning attribute.
void ir_reset_source_marks(const struct ir_module *ir);
