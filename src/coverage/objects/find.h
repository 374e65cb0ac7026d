// Finding the instrumented programs in a folder.
#pragma once

#include "base/words.h"

// Appends the programs and shared libraries below a folder that have a coverage mapping, in order
// of name. Objects and archives are left out, since their code is in the programs that link it.
// So are the programs with which CMake and Meson try out the compiler.
struct pgokit_error *find_covered_programs(const char *folder, const struct warnings *warnings,
                                           struct arena *arena, struct text_list *out);
