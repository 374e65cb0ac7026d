// Adds up the profiles of several binaries, in which one name may stand for different functions.
//
// Functions with the same name and checksum are one function, as that of a static library is, and
// their counts are summed. A profile has room for only one of the others, such as each `main`.
//
// Both functions return false when memory runs out.
#pragma once

#include "sample/model.h"

// `origins` starts empty, and remembers the first binary in which each version was seen.
bool namesakes_add(struct sample_profile *profile, const struct sample_profile *part,
                   const char *path, struct table *origins);

// Keeps the version of each function that has the most samples, and warns about the rest. In a
// profile by line, it then clears the checksums.
bool namesakes_choose(struct sample_profile *profile, const struct table *origins,
                      const struct warnings *warnings);
