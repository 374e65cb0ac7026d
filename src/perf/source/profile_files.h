// Writing the profiles that a program's execution counts give.
#pragma once

#include "perf/machine/counts.h"

struct profile_files {
	const char *samples;
	const char *data_accesses; // NULL if none is wanted
	bool as_text;
	bool lists_cold_data; // Every variable without a sample is listed as cold.
	unsigned release;     // of the LLVM that will read the files, or 0
};

struct pgokit_error *profile_files_write(const struct profile_files *files,
                                         const struct program *program, struct code_counts *counts,
                                         const struct warnings *warnings);
