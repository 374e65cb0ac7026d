// Switches between the steady timers and bursts, and runs the bursts.
#pragma once

#include "perf/record/budget.h"
#include "perf/record/counters.h"

// Set the first two fields, and zero the rest.
struct bursts {
	struct counters *counters;
	struct tracer *tracer;
	double due;               // the nanoseconds of bursts that have built up
	uint64_t switching_time;  // that it last took to turn the burst timers on
	unsigned steady_switches; // that are still to be done
};

// Call it at each poll.
void bursts_set_mode(struct bursts *bursts, bool is_bursting);

// Adds `length` nanoseconds to what is due, and runs a burst once that is worth switching the
// timers. On a busy machine we may wake far too late to end it, and the samples from that extra
// time would swamp the others. So this returns the time after which they do not count, or 0 if no
// burst ran.
uint64_t bursts_run(struct bursts *bursts, double length, bool threads_are_starting,
                    struct activity *activity);
