// Writing the profiles that the execution counts of binaries give.
#pragma once

#include "perf/machine/profiled_binaries.h"

struct profile_files {
	const char *samples;
	const char *data_accesses; // NULL if none is wanted
	bool as_text;
	bool lists_cold_data; // Every variable without a sample is listed as cold.
	unsigned release;     // of the LLVM that will read the files, or 0
};

struct pgokit_error *profile_files_write(const struct profile_files *files,
                                         const struct profiled_binaries *binaries,
                                         const struct warnings *warnings);
