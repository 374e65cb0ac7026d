// Prints sample profiles as `llvm-profdata show` does. The profile must be settled. If memory runs
// out, these functions set `out->failed`.
#pragma once

#include "sample/file.h"

void sample_show_function(const struct sample_function *function, struct buffer *out);

// Prints all the functions as one JSON array.
void sample_show_json(const struct sample_profile *profile, struct buffer *out);

void sample_show_symbols(const struct sample_profile *profile, struct buffer *out);
void sample_show_summary(const struct summary *summary, struct buffer *out);

// Lists the functions that have a line with a count of at least `threshold`. It lists at most
// `limit` of them, or all if `limit` is 0.
void sample_show_hot_functions(const struct sample_profile *profile, uint64_t threshold,
                               uint64_t limit, struct buffer *out);

// Prints the section header table of an extbinary file.
void sample_show_sections(const struct sample_origin *origin, struct buffer *out);
