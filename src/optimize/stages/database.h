// A compilation database of the commands that a build really ran, for `pgokit explain`.
#pragma once

#include "optimize/build/build.h"

// `*missing` is how many compiled files no longer exist, and so are left out.
struct pgokit_error *database_write(struct job *job, const struct build *build,
                                    const struct build_plan *plan, const char *path,
                                    size_t *missing);

// The commands that a build with this plan will run, foreseen from the baseline's. They are valid
// while the baseline is selected.
struct pgokit_error *database_write_foreseen(struct builder *builder, const struct build_plan *plan,
                                             const char *path);

// How many sources the build compiled by a path that lies in `folder`, or by any if that is NULL.
size_t database_count_sources(struct job *job, const struct build *build, const char *folder);
