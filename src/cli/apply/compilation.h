// One `clang -cc1` step, split so that profiles go in between the front end and the optimiser.
#pragma once

#include "cli/apply/profiles.h"

// NULL if its options turn off clang's own warnings about profiles, which ours stand in for.
const struct warnings *compilation_warnings(const struct text_list *step);

// `*status` is that of the first part that fails, which has then said why.
struct pgokit_error *compile_with_profiles(const struct text_list *step,
                                           const struct profiles *profiles, const char *folder,
                                           int *status);
