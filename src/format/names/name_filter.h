// Choosing functions by POSIX extended regular expressions, as --function and --no-function do.
#pragma once

#include <regex.h>
#include <stdbool.h>

#include "base/error.h"

// All zeros keeps every name.
struct name_filter {
	regex_t keep, drop;
	bool has_keep, has_drop;
};

// A pattern that is NULL or empty does not apply.
struct pgokit_error *name_filter_init(struct name_filter *filter, const char *keep,
                                      const char *drop);

bool name_filter_keeps(const struct name_filter *filter, const char *name);

void name_filter_free(struct name_filter *filter);
