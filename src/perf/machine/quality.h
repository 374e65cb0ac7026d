// Reports how far a recording can be trusted.
#pragma once

#include "base/buffer.h"
#include "perf/machine/profiled_binaries.h"

// Appends a few lines of text for the user. source_profile_build() must have run on `binaries`,
// because it sets `is_described`.
void quality_describe(const struct profiled_binaries *binaries, const struct mapped_files *files,
                      struct buffer *out);
