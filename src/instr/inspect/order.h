// An order of functions for the linker, such that a starting program touches few pages.
#pragma once

#include "base/buffer.h"
#include "instr/model.h"

// Prints the order file. The last `test_traces` traces do not shape the order, but score it.
struct pgokit_error *instr_order(const struct instr_profile *profile, uint64_t test_traces,
                                 const struct warnings *warnings, struct buffer *out);
