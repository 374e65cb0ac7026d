// `show --html`: the parts of a report that need only a profile.
#pragma once

#include "profile/file.h"

struct pgokit_error *show_html(const char *path, const struct read_options *options,
                               const char *output);
