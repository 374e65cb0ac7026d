// Section prefixes for hot and cold variables, from a data access profile.
#pragma once

#include "ir/module.h"
#include "memprof/model.h"

// If `log` is not NULL, it gets a line for each global variable.
struct pgokit_error *static_data_annotate(const struct ir_module *ir,
                                          const struct memprof_profile *profile,
                                          struct buffer *log);
