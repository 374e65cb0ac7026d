// Tells the user which samples are in none of the profiled binaries, and why.
#pragma once

#include "base/buffer.h"
#include "perf/data/mapped_files.h"

// Fails if no sample is in any binary, and says where the samples are instead. Warns about a named
// binary without samples, about samples from another build or in remapped code, and about samples
// that were matched by file name alone.
struct pgokit_error *left_out_check(const struct mapped_files *files,
                                    const struct warnings *warnings);

// Appends a line of the report for each file that is not profiled and has a notable share.
void left_out_describe(const struct mapped_files *files, struct buffer *out);
