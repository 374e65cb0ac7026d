// Making a build after the baseline, in a folder of its own, unless an earlier one still holds.
#pragma once

#include "optimize/build/place.h"

struct pgokit_error *build_make(struct builder *builder, const struct build_plan *plan,
                                struct build *out);

// Deletes the earlier results that this run has no use for. Call it once they have been replaced.
struct pgokit_error *build_remove_unused(struct builder *builder);
