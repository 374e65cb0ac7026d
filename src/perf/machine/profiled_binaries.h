// The binaries that go into one profile, each with its execution counts.
#pragma once

#include "perf/data/mapped_files.h"
#include "perf/machine/counts.h"
#include "perf/machine/foreign_calls.h"
#include "perf/program_list.h"

struct profiled_binary {
	const struct program *program;
	const struct recorded_counts *recorded;
	struct code_counts counts;
	struct foreign_calls foreign_calls;
};

// All zeros is empty.
struct profiled_binaries {
	struct profiled_binary *items; // the busiest first
	size_t len, capacity;
	uint64_t traces; // those that are in any of them
	bool is_chosen;  // Which files these are was not up to the user.
};

// Takes the binaries of a finished recording that have samples, and counts their code. `programs`
// holds the named binaries, in the order of `files`, and the found ones are appended to it. A found
// binary that cannot go into the profile gets a `refusal`. Fails if there is no binary to take.
struct pgokit_error *profiled_binaries_count(struct program_list *programs,
                                             struct mapped_files *files,
                                             const struct warnings *warnings,
                                             struct profiled_binaries *out);

void profiled_binaries_free(struct profiled_binaries *binaries);
