// Running `pgokit explain` on a build.
#pragma once

#include "optimize/job/step.h"
#include "optimize/stages/explanation.h"

// Runs in the current step, and leaves the JSON in `answer`. If `explain` cannot do its work, there
// is no such file, and a warning says why.
struct pgokit_error *explaining_run(struct job *job, const struct text_list *arguments,
                                    struct step_options how, const char *answer);
