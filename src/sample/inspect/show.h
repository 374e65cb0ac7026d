// Sample profiles as `llvm-profdata show` prints them. The profile must be settled, and running
// out of memory is left in `out`.
#pragma once

#include "sample/file.h"

void sample_show_function(const struct sample_function *function, struct buffer *out);

// Every function, as one JSON array.
void sample_show_json(const struct sample_profile *profile, struct buffer *out);

void sample_show_symbols(const struct sample_profile *profile, struct buffer *out);
void sample_show_summary(const struct summary *summary, struct buffer *out);

// The functions with a line whose count is at least `threshold`; at most `limit`, unless that is 0.
void sample_show_hot_functions(const struct sample_profile *profile, uint64_t threshold,
                               uint64_t limit, struct buffer *out);

// The table of an extbinary file.
void sample_show_sections(const struct sample_origin *origin, struct buffer *out);
