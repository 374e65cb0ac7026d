// The report of `info`: what a profile is, who could have made it, and what accepts it.
#pragma once

#include "profile/file.h"

struct pgokit_error *profile_describe(const char *path, const struct warnings *warnings,
                                      struct buffer *out);
