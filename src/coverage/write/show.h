// The text form of `show`: a listing of each chosen file.
#pragma once

#include "coverage/write/show_options.h"

// Writes to `out`, or else to FOLDER/coverage/PATH.txt with a table in FOLDER/index.txt. A file
// whose source is missing is left out with a warning.
struct pgokit_error *show_as_text(const struct coverage *coverage,
                                  const struct show_options *options,
                                  const struct warnings *warnings, struct buffer *out);
