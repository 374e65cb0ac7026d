// Moving the commands' code to other pages of memory between runs.
//
// The physical pages that hold a program decide how its code collides in the processor's caches. A
// file keeps its pages while it is cached, so one copy of a program can be several percent slower
// than another in every run. Reading the files afresh turns that bias into noise, which the
// interval shows.
//
// All of this is best effort: a file that cannot be found or read stays where it is.
#pragma once

#include "base/memory.h"
#include "process/supervise.h"

struct code_file {
	char *path;
	bool is_used[2]; // by each command
};

// All zeros is an empty one.
struct placement {
	VECTOR(struct code_file) files;
	size_t watched_side;
	double next_look;
	double seconds_spent; // in renewing
	bool is_fixed;        // A file is in tmpfs, and so has no other copy to be read from.
};

// Returns the supervision for an untimed run of the command, which notes the programs and libraries
// that it uses, also behind a script.
struct supervision placement_watch(struct placement *placement, size_t side,
                                   const struct text_list *command);

// Reads afresh the files that only one of the commands uses. It does nothing if that has already
// taken too much of the `seconds` that the race has lasted. The caller chooses the order at random.
void placement_renew(struct placement *placement, double seconds, bool is_backwards);

void placement_free(struct placement *placement);
