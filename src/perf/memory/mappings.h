// Tracks which file each process has mapped at each address.
#pragma once

#include "base/memory.h"
#include "base/table.h"

struct mapping {
	uint64_t start, end, file_offset;
	size_t file; // the caller's index for the mapped file
	// If the mapping is anonymous memory that took the place of another file's code, this is 1
	// plus that file's index, and `file_offset` refers to that file. Otherwise it is 0.
	size_t covered;
	bool is_examined; // The process has been asked whether `covered` is still loaded.
};

struct process {
	struct mapping *items; // sorted and disjoint
	size_t len, capacity;
};

// All zeros is an empty set. The functions that return bool return false when memory runs out.
struct mappings {
	VECTOR(struct process) processes;
	struct table by_pid;
};

// Replaces whatever the process had at those addresses.
bool mappings_add(struct mappings *mappings, uint32_t pid, struct mapping mapping);
bool mappings_fork(struct mappings *mappings, uint32_t parent, uint32_t child);
void mappings_exec(struct mappings *mappings, uint32_t pid);

// Both return NULL if nothing is found, and their results are valid until the mappings next change.
// `process` may be NULL.
struct process *mappings_of(const struct mappings *mappings, uint32_t pid);
struct mapping *mappings_find(const struct process *process, uint64_t address);

void mappings_free(struct mappings *mappings);
