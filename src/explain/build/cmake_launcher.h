// CMake leaves the compiler's launcher out of its compilation database.
#pragma once

#include "base/words.h"

// If CMake wrote the command and it has a launcher, this appends words of the build files that
// start with the launcher. The working folder must be the command's.
struct pgokit_error *cmake_find_launcher(const struct text_list *command, struct arena *arena,
                                         struct text_list *out);
