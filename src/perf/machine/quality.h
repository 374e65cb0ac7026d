// How far a recording can be trusted.
#pragma once

#include "base/buffer.h"
#include "perf/machine/counts.h"

// A few lines for a person. The counts must have been through source_profile_build().
void quality_describe(const struct program *program, const struct recorded_counts *recorded,
                      const struct code_counts *counts, struct buffer *out);
