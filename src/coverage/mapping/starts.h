// Which functions a program's coverage mapping describes, and where they start.
#pragma once

#include "coverage/mapping/records.h"

struct function_start {
	uint64_t name_hash, hash;
	struct str directory, file;
	uint32_t line;
};

// All zeros is an empty one. If several functions have the same name, it holds only one.
struct function_starts {
	VECTOR(struct function_start) functions;
	struct table by_name;
	struct mapping_records records;
};

// If the program has no mapping, or one from before LLVM 11, `out` stays empty. A function whose
// regions cannot be decoded has an empty file.
struct pgokit_error *function_starts_read(const char *path, struct function_starts *out);

// NULL if absent.
const struct function_start *function_starts_find(const struct function_starts *starts,
                                                  uint64_t name_hash);

void function_starts_free(struct function_starts *starts);
