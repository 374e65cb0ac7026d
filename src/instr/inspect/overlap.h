// The report of `overlap` for counters. Scripts parse it, so it is laid out as llvm-profdata's.
#pragma once

#include "base/buffer.h"
#include "instr/inspect/pairs.h"

struct pgokit_error *instr_overlap(const struct function_pairs *pairs, struct buffer *out);
