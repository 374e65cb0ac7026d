// "!srcloc": where a call or inline assembly is, as an offset into the front end's copy of the
// source.
#pragma once

#include "ir/module.h"

// A clang that reads IR takes these for offsets into the IR file, and can crash on them. Without
// one, it says nothing about a call to a function declared with the error or warning attribute.
// So this points them all at the start of the file.
void ir_reset_source_marks(const struct ir_module *ir);
