// One `clang -cc1` job, split in two so that profiles go in between the front end and the
// optimiser.
#pragma once

#include "apply/apply.h"
#include "toolchain/compiler.h"

// What all the jobs of one command share.
struct launcher {
	const struct profile_set *profiles;
	const struct apply_settings *settings;
	struct workspace workspace;
};

// Our warnings about profiles stand in for clang's, so the job's options that turn those off turn
// ours off too. The result is then NULL.
const struct warnings *compilation_warnings(const struct text_list *job,
                                            const struct console *console);

// `*status` is that of the first part that fails, which has then said why.
struct pgokit_error *compile_with_profiles(const struct launcher *launcher,
                                           const struct text_list *job, int *status);

// Runs a job as it is, and returns its status. A program that cannot be started, such as a missing
// linker, is reported and fails only its own job.
int launcher_run_program(const struct launcher *launcher, const struct text_list *job);
