// Converting between the public constants, which never change, and the models' own.
#pragma once

#include <pgokit/pgokit.h>

#include "profile/merge.h"

// Returns false if `kind` is none that this release knows.
bool value_kind_from_public(enum pgokit_value_kind kind, enum value_kind *out);

uint32_t flags_to_public(const struct merged_profile *profile);

// Sets the flags of an empty profile, and whether it is one of samples.
struct pgokit_error *flags_from_public(uint32_t flags, struct merged_profile *out);
