// -p, which names the profiles for `apply`, `cc` and `explain`.
#pragma once

#include "cli/common/options.h"
#include "profile/profile_set.h"

extern struct option profile_options[];

// Fails unless -p was given, or if it names standard input and that has another use.
struct pgokit_error *profiles_check_given(bool stdin_is_free);

struct pgokit_error *profiles_read(const struct warnings *warnings, struct profile_set *out);
