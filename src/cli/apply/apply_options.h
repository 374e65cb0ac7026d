// The options that `apply` and `cc` share.
#pragma once

#include "apply/apply.h"
#include "cli/common/options.h"

extern const struct option_choice prepare_levels[];
extern struct option value_options[];
extern struct option static_data_options[];
extern struct option sample_options[];

// Reads the profiles that -p names, and fails unless they can be applied. Warns of the options that
// have no effect on them.
struct pgokit_error *apply_options_load(const struct warnings *warnings,
                                        struct profile_set *profiles,
                                        struct apply_settings *settings);
