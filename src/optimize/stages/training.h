// Running the training command on a build, and making a profile of that.
#pragma once

#include "optimize/build/flags.h"
#include "optimize/stages/profiles.h"

// The folder in which instrumented programs leave their counters.
const char *training_raw_folder(struct job *job);

// A hash of the training command and of the files that it names.
uint64_t training_identify(struct job *job);

// Finds out what it can about the training command before the builds that it needs are made.
struct pgokit_error *training_check(struct job *job, const struct build *baseline);

// `round` starts the names of the steps; it is "" for the first. If `earlier` is set, the result
// has its counts too. `*is_reused` tells whether an earlier run's profile still holds.
struct pgokit_error *training_run(const struct recipe *recipe, const struct build *build,
                                  const char *round, const struct stored_profile *earlier,
                                  struct stored_profile *out, bool *is_reused);

// Trains under `pgokit record`, in a step of its own. Appends the build's programs and libraries
// that ran.
struct pgokit_error *training_record(struct job *job, const struct build *build, const char *round,
                                     const char *recording, struct text_list *programs);
