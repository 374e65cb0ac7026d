// What a build's folder remembers from one run to the next.
#pragma once

#include "optimize/build/place.h"
#include "optimize/project/changes.h"

// Reads what an earlier run left in the build's folder, and judges it against today's sources. A
// build that is missing, or was made with another key, gives CHANGE_UNTRACKED.
struct pgokit_error *build_examine(struct builder *builder, struct build *build, uint64_t key,
                                   struct tree_listing *listing, enum change *out);

struct pgokit_error *build_save_state(struct job *job, const struct build *build);

// Readies a build for use, whether it is new or reused.
struct pgokit_error *build_finish(struct builder *builder, struct build *build);

struct pgokit_error *build_remove(struct job *job, const char *folder);
