// Which file each process has at each address.
#pragma once

#include "base/memory.h"
#include "base/table.h"

struct mapping {
	uint64_t start, end, file_offset;
	size_t file; // the caller's number for it
};

struct process {
	struct mapping *items; // sorted and disjoint
	size_t len, capacity;
};

// All zeros is an empty set. The bools are false when memory runs out.
struct mappings {
	VECTOR(struct process) processes;
	struct table by_pid;
};

// Replaces whatever the process had at those addresses.
bool mappings_add(struct mappings *mappings, uint32_t pid, struct mapping mapping);
bool mappings_fork(struct mappings *mappings, uint32_t parent, uint32_t child);
void mappings_exec(struct mappings *mappings, uint32_t pid);

// NULL if there is none. The result lasts until the next change. `process` may be NULL.
struct process *mappings_of(const struct mappings *mappings, uint32_t pid);
const struct mapping *mappings_find(const struct process *process, uint64_t address);

void mappings_free(struct mappings *mappings);
