// Adding our remarks to the file that clang writes for -fsave-optimization-record.
#pragma once

#include "base/words.h"

// The record file of a -cc1 job. It is NULL unless the file is YAML and takes every pass's remarks.
const char *optimization_record_path(const struct text_list *job);

// Puts the remarks in the file `remarks` before those in `record`.
struct pgokit_error *optimization_record_prepend(const char *record, const char *remarks);
