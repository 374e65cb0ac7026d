// Regular expressions, with the meaning that llvm-cov gives them: POSIX extended syntax, and none
// of GNU's or Perl's additions.
#pragma once

#include <regex.h>

#include "base/memory.h"
#include "base/words.h"

// All zeros matches nothing.
struct patterns {
	regex_t *items;
	size_t len, capacity;
};

// llvm-cov silently lets a pattern that it cannot compile match nothing, and takes \w for a "w". So
// that the output is the same, this does too, but it warns. `option` is for that.
struct pgokit_error *patterns_add(struct patterns *patterns, const char *text, const char *option,
                                  const struct warnings *warnings);

bool patterns_match(const struct patterns *patterns, const char *text);

void patterns_free(struct patterns *patterns);
