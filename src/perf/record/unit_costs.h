// What sampling costs the recorded program inside the kernel. The kernel charges this time to the
// program and keeps no account of it, and it is ten times higher in some virtual machines than on
// bare hardware. So pgokit measures each cost on itself before it records.
#pragma once

#include "perf/record/events.h"

// In nanoseconds.
struct unit_costs {
	double tick; // one timer interrupt
	double turn; // starting and stopping the timer as a thread gets and leaves a processor
	double kernel_tick; // the period of the scheduler's own timer
	double new_thread;  // passing one counter on to a new thread
};

// This takes a few milliseconds.
struct pgokit_error *unit_costs_measure(const struct events *events, struct unit_costs *out);
