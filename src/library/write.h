// Writing the profile that a merger or a builder has made.
#pragma once

#include "library/opts.h"

// This applies the options to `merged` in place.
struct pgokit_error *write_merged(struct merged_profile *merged, const struct writing *writing,
                                  const struct warnings *warnings, struct buffer *out);

// Moves the contents of the buffer to the caller.
struct pgokit_error *hand_out(struct buffer *bytes, void **data, size_t *size);
