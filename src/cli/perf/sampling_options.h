// The options of `record` that say which processes to sample, for how long, and at what cost.
#pragma once

#include "cli/common/options.h"
#include "perf/record/session.h"

extern struct option sampling_options[];

struct sampling_request {
	struct session_options session;
	double duration; // in seconds; 0 sets no limit
};

// Checks the options against each other, and fills in `out`, which must be zeroed.
struct pgokit_error *sampling_options_get(bool has_command, struct sampling_request *out);

// Returns the process whose program is profiled by default, or 0 if the options name no single one.
pid_t sampling_request_only_process(const struct sampling_request *request);

void sampling_request_free(struct sampling_request *request);
