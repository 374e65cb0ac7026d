// Takes branch traces without branch-record hardware, by pausing a running thread and working out
// the branches that it will take next (see lookahead.h).
#pragma once

#include "base/buffer.h"
#include "perf/data/synthesize.h"
#include "perf/trace/lookahead.h"

// A trace has at most this many taken branches.
enum {
	TRACE_BRANCHES = 1500
};

// A zeroed struct is a closed tracer.
struct tracer {
	struct lookahead lookahead;
	struct perf_branch_entry *branches;
	bool has_attached; // whether ptrace has worked at least once
	int refusal;       // why ptrace has refused every running thread so far (an errno), or 0
};

// Opens the tracer, and appends to `out` the perf record that describes the event that traces
// belong to. Fails on processors other than x86-64.
struct pgokit_error *tracer_open(struct tracer *tracer, struct buffer *out);

// Traces the sample's thread, and appends the trace to `out` as a sample with a branch stack.
// Returns false if the thread is no longer running, cannot be traced, or gives too short a trace.
//
// The caller must have SIGCHLD blocked, and this may consume a pending one. The caller must also
// handle faults as lookahead_abandon() describes.
bool tracer_take(struct tracer *tracer, const struct sample_head *sample, struct buffer *out);

void tracer_free(struct tracer *tracer);
