// Reports how far a recording can be trusted.
#pragma once

#include "base/buffer.h"
#include "perf/machine/counts.h"

// Appends a few lines of text for the user. source_profile_build() must have run on `counts`,
// because it sets `is_described`.
void quality_describe(const struct program *program, const struct recorded_counts *recorded,
                      const struct code_counts *counts, struct buffer *out);
