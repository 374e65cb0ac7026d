// Clang fails on a pseudo-probe profile if nearly all of a file's hot functions have changed.
#pragma once

#include "ir/module.h"
#include "profile/lookup.h"

struct pgokit_error *is_too_stale(const struct ir_module *ir, const struct sample_profile *profile,
                                  const struct profile_lookup *lookup, bool *out);
