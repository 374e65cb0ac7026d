// The statistics of a race: which command goes first, when to stop, and what the times show.
// Nothing here runs a command or reads a clock, so it can be tested on made-up times.
#pragma once

#include "base/memory.h"
#include "timing/race.h"

// One run of each command, back to back, so that both meet the machine in much the same state.
struct pair {
	double seconds[2], cpu_seconds[2];
};

// Set the fields of the first group, and leave the others zero.
struct series {
	double precision, max_seconds; // as in struct race_options
	uint64_t seed;

	VECTOR(struct pair) pairs; // in no particular order
	VECTOR(double) scratch;
	size_t led_by_second; // in the current block of pairs
	size_t next_look;
	bool is_extended;
};

uint64_t series_random_below(struct series *series, uint64_t limit);

// Chooses the command, 0 or 1, that goes first in the next pair.
size_t series_choose_leader(struct series *series);

// The result is false when memory runs out.
bool series_add(struct series *series, const struct pair *pair);

// `seconds` is how long the race has taken so far.
bool series_is_complete(struct series *series, double seconds);

// Sets the fields of `out` that follow from the times. The series must not be empty.
void series_judge(struct series *series, struct race_result *out);

void series_free(struct series *series);
