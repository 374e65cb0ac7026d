// Takes branch traces without hardware for it: pauses a running thread and looks ahead.
#pragma once

#include "base/buffer.h"
#include "perf/data/synthesize.h"
#include "perf/trace/lookahead.h"

enum {
	TRACE_BRANCHES = 1500
};

// All zeros is a closed tracer.
struct tracer {
	struct lookahead lookahead;
	struct perf_branch_entry *branches;
	uint64_t taken;
	int refusal; // why the last thread could not be attached to, or 0
};

// Appends the description of the traces' event. Fails on other processors than x86-64.
struct pgokit_error *tracer_open(struct tracer *tracer, struct buffer *out);

// Appends a trace of the sample's thread; false if it is no longer running, or cannot be traced.
// SIGCHLD must be blocked, and may be consumed; see also lookahead_abandon().
bool tracer_take(struct tracer *tracer, const struct sample_head *sample, struct buffer *out);

void tracer_free(struct tracer *tracer);
