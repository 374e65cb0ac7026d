// --for-llvm, which the commands that write profiles share.
#pragma once

#include "cli/common/options.h"

extern struct option target_release_options[];

// Leaves `*out` alone unless the option or its environment variable is given.
struct pgokit_error *target_release_get(unsigned *out);
