// Recognises code that a program has copied to anonymous memory at the same addresses, as loaders
// do to get huge pages.
//
// A recording does not show what is unmapped. A program's own code stays for as long as it runs, so
// anonymous code in its place is a copy. A library may have been unloaded, and its addresses used
// by a JIT, so there the process must show that the library's other parts are still in place.
#pragma once

#include "perf/data/mapped_files.h"
#include "perf/memory/areas.h"
#include "perf/memory/mappings.h"

// Like mappings_add(), for anonymous memory. Returns false when memory runs out.
bool moved_code_map(const struct mapped_files *files, struct mappings *mappings, uint32_t pid,
                    struct mapping anonymous);

// Asks a running process about a mapping that has `covered` set, and turns it into a mapping of
// that file if the file is still loaded there.
void moved_code_examine(const struct mapped_files *files, uint32_t pid, struct mapping *mapping);

struct code_range {
	uint64_t start, end, file_offset;
	struct str path; // as the process sees it
};

// Calls `visit` for each part of a file's code that a running process has in anonymous memory. This
// finds the moves that happened before a recording began.
void moved_code_find(uint32_t pid, const struct areas *areas,
                     void (*visit)(void *context, const struct code_range *code), void *context);
