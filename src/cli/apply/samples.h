// The part of a job that applies a sample profile.
#pragma once

#include "cli/apply/job.h"

extern struct option sample_options[];

struct pgokit_error *apply_samples(const struct apply_job *job, struct ir_module *ir,
                                   const struct profiles *profiles, size_t max_call_targets);
