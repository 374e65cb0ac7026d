// The input of a command that prints a report.
#pragma once

#include "profile/file.h"

// Like profile_open(), but refuses a file without bytes, and one that `output` would replace.
struct pgokit_error *inspected_input_open(const char *path, const char *output,
                                          const struct read_options *options,
                                          struct loaded_profile *out);
