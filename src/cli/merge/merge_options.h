// The options of `merge` that belong to one kind of profile.
#pragma once

#include "cli/common/options.h"
#include "profile/merge_output.h"

extern struct option merge_instr_options[];
extern struct option merge_indexed_options[];
extern struct option merge_memprof_options[];
extern struct option merge_sample_options[];
extern struct option merge_supplement_options[];

// Copies the options for merging counters into `merge`, and returns the options for writing them.
struct instr_output_options merge_instr_options_get(struct merge_options *merge);

struct sample_output_options merge_sample_options_get(void);

// Corrects the counters with samples, if the options ask for that.
struct pgokit_error *merge_supplement(struct merged_profile *merged, unsigned release);

// Takes the answer from --trust-build-id, or else from the environment.
struct pgokit_error *merge_trusts_build_ids(bool *out);
