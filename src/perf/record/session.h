// One recording: the kernel's samples, and the branch traces that are taken from some of them.
//
// The caller decides when the recording ends. Until then it repeats two things: sleep for
// session_pause(), and call session_poll().
#pragma once

#include <stdio.h>

#include "perf/data/collector.h"
#include "perf/record/bursts.h"
#include "perf/record/meter.h"

struct session_options {
	pid_t command;          // a child that has yet to call exec, or 0
	struct targets targets; // what to record if there is no command
	struct budget_limits limits;
	const char *perf_data; // where to keep the records, or NULL
};

// All zeros is a closed one.
struct session {
	struct session_options options;
	struct collector *collector;
	struct events events;
	struct rings rings;
	struct counters counters;
	struct roster roster;
	struct tracer tracer;
	struct bursts bursts;
	struct meter meter;
	struct budget budget;
	struct buffer records; // that have not been passed to the collector yet
	FILE *perf_data;

	uint64_t start_time, poll_time, fork_time, next_survey;
	uint64_t samples;
	uint64_t earlier_children_time; // a shell that became pgokit may have had children
	bool is_over;                   // Every recorded thread has ended.
};

// Every record will go to the collector. The caller must handle faults as lookahead_abandon()
// describes.
struct pgokit_error *session_open(struct session *session, const struct session_options *options,
                                  struct collector *collector, const struct warnings *warnings);

// In nanoseconds.
uint64_t session_pause(const struct session *session);

// Collects the new samples and traces, and adjusts the sampling to the budget.
struct pgokit_error *session_poll(struct session *session, bool is_last);

// Fails if the file of records could not be written.
struct pgokit_error *session_close(struct session *session);
