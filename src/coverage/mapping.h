// Which functions a binary's coverage mapping describes, and where they start.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "base/table.h"
#include "binary/binary.h"

struct covered_function {
	uint64_t name_hash, hash;
	struct str directory, file;
	uint32_t line;
};

// All zeros is an empty map. If several functions have the same name, it holds only the first.
struct coverage_map {
	VECTOR(struct covered_function) functions;
	struct table by_name, file_lists;
	struct arena arena;
};

// Reads the format of LLVM 11 and later. If the binary has no coverage mapping, `out` stays empty.
struct pgokit_error *coverage_map_read(struct binary *binary, struct coverage_map *out);

// NULL if absent.
const struct covered_function *coverage_map_find(const struct coverage_map *map,
                                                 uint64_t name_hash);

void coverage_map_free(struct coverage_map *map);
