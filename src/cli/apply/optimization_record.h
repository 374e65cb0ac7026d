// Adding our remarks to the file that clang writes for -fsave-optimization-record.
#pragma once

#include "cli/common/options.h"

// The file of this -cc1 step. NULL unless it is YAML and meant for the remarks of every pass.
const char *optimization_record_path(const struct text_list *step);

// Puts the remarks in the file `remarks` before those in `record`.
struct pgokit_error *optimization_record_prepend(const char *record, const char *remarks);
