// From a source tree to a verified faster program: build, train, rebuild, check and time.
#pragma once

#include "optimize/job/request.h"

// All zeros is an empty one.
struct optimize_answer {
	struct buffer text, json; // They stay empty unless a result was published.
	bool is_timed;
	struct race_result race;
	bool has_failed_check; // The error is a verdict on the build, rather than a fault.
};

// The caller catches the signals to stop.
struct pgokit_error *optimize(const struct optimize_request *request, struct optimize_answer *out);

void optimize_answer_free(struct optimize_answer *answer);
