// Running `pgokit explain` on a build.
#pragma once

#include "optimize/build/flags.h"
#include "optimize/stages/explanation.h"

// Whether `explain` can examine this kind of build.
bool explaining_is_possible(const struct builder *builder, const struct recipe *recipe);

// Runs in the current step, and leaves the JSON in `answer`. `database` is only used for clang. If
// `explain` cannot do its work, there is no such file, and a warning says why.
struct pgokit_error *explaining_run(struct builder *builder, const struct recipe *recipe,
                                    const struct build_plan *plan, const struct build *build,
                                    const char *database, const struct text_list *options,
                                    const char *answer);
