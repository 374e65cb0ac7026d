// Checking that an optimised build has really used its profile.
#pragma once

#include "optimize/build/flags.h"
#include "optimize/stages/explaining.h"
#include "optimize/stages/profiles.h"

// Adds what the check needs of the build.
void check_prepare(const struct recipe *recipe, struct build_plan *plan);

// Call this right after the build, since gcc's warnings are read from its log. What cannot be
// checked is added to the job's `unchecked`. `*report` is a page, or NULL if there is none.
struct pgokit_error *check_build(struct builder *builder, const struct recipe *recipe,
                                 const struct build_plan *plan, const struct build *build,
                                 struct stored_profile profile, struct explanation *out,
                                 const char **report);
