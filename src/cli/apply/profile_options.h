// -p, which names the profiles for `apply`, `cc` and `explain`.
#pragma once

#include "cli/common/options.h"
#include "profile/profile_set.h"

extern struct option profile_options[];

// The values of -p.
const struct text_list *profiles_given(void);

// Fails if -p is missing, or if it is "-" while standard input is needed for the code.
struct pgokit_error *profiles_check_given(bool stdin_is_free);

struct pgokit_error *profiles_read(const struct text_list *paths, enum profile_extent extent,
                                   const struct warnings *warnings, struct profile_set *out);
