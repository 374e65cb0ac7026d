// Applying profiles to one module, for `apply` and for each compilation of `cc`.
#pragma once

#include "cli/apply/profiles.h"
#include "ir/passes.h"

// The options that both commands take.
extern const struct option_choice prepare_levels[];
extern struct option value_options[];
extern struct option static_data_options[];

struct apply_job {
	const char *input, *output;
	bool as_text;
	bool prepare;
	enum ir_level level; // of `prepare`
	bool with_probes;    // `prepare` inserts pseudo-probes even if the samples are by line
	bool promote;
	const char *remarks; // the file for YAML remarks on samples, or NULL
	// For a compilation: the file to name in messages. It is then no surprise if the profile
	// has none of its functions.
	const char *source;
	const struct warnings *warnings;
};

// This sets LLVM's options, so a process can run only one job.
struct pgokit_error *apply_job_run(const struct apply_job *job, const struct profiles *profiles);
