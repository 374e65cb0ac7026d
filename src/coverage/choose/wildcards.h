// A shell leaves the wildcards in --option=runs/*.profraw alone, since no file has such a name.
#pragma once

#include "base/error.h"
#include "base/words.h"

// Appends the paths that a pattern matches, by name. Like a shell, it appends the pattern itself if
// there are none, and it takes the name of a file that exists as it stands.
struct pgokit_error *wildcards_expand(const char *pattern, struct arena *arena,
                                      struct text_list *out);
