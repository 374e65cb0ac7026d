// Listing the processes below this one, from /proc.
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct descendant {
	pid_t pid, parent, session;
	char state;         // the letter that ps shows
	uint64_t started;   // This tells it from a later process with the same number.
	uint64_t cpu_ticks; // with those of the children that it has waited for
};

// A VECTOR. All zeros is an empty one; free(list.items) releases it.
struct descendants {
	struct descendant *items;
	size_t len, capacity;
};

// Replaces the contents of `out`, with parents before their children. The processes in `spared`,
// which may be NULL, are left out with all that they have started. Without children this takes one
// system call. The list is incomplete if /proc cannot be read or memory runs out.
void descendants_list(const struct descendants *spared, struct descendants *out);
