// Ordering functions for the linker from temporal traces, so that a program touches few pages while
// it starts.
#pragma once

#include "base/buffer.h"
#include "instr/model.h"

// Prints the order file. The last `test_traces` traces are held out: they do not affect the order,
// and are used to score it.
struct pgokit_error *instr_order(const struct instr_profile *profile, uint64_t test_traces,
                                 const struct warnings *warnings, struct buffer *out);
