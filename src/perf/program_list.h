// The programs that the user named, each with its debug file.
#pragma once

#include "base/words.h"
#include "perf/program.h"

// All zeros is empty.
struct program_list {
	struct program *items;
	size_t len, capacity;
};

// Opens the binary at each path, and reads nothing else yet. A binary that is named twice is listed
// once.
struct pgokit_error *program_list_open(struct program_list *list, const struct text_list *paths);

// Reads the code and sources of each program. A debug file goes with the program that has its build
// ID, and the others go with the remaining programs in order. Fails if a program cannot be
// profiled, or if one profile cannot hold them all.
struct pgokit_error *program_list_read(struct program_list *list,
                                       const struct text_list *debug_paths,
                                       const struct warnings *warnings);

// Whether one profile can hold the counts of both programs, whose sources have been read.
bool programs_share_profile(const struct program *a, const struct program *b);

// Returns what the program's profile is keyed by, in words.
const char *program_profile_kind(const struct program *program);

void program_list_free(struct program_list *list);
