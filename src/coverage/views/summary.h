// Counting what is covered.
#pragma once

#include "coverage/views/view.h"

// One instantiation has the lines and decisions of its body, and the regions and branches of its
// macros as well. `scratch` is overwritten.
struct pgokit_error *summarize_function(const struct covered_function *function,
                                        struct view *scratch, struct tallies *out);

// Sets the `definitions` and `tallies` of each chosen file, and the coverage's totals.
//
// As in llvm-cov, a function has the best tallies that any one of its instantiations has, and a
// file has the sum of its functions. If the coverage merges instantiations, see merged_summary.h.
struct pgokit_error *coverage_summarize(struct coverage *coverage);
