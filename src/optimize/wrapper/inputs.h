// The files that a compiler's command reads outside its build, such as "../lib/config.h". No
// listing of the source tree shows those, and a makefile may not know of them either.
#pragma once

#include <time.h>

#include "optimize/wrapper/invocation.h"

// Returns the file in which the command will list its headers, or NULL if it will not. A command
// that can list them at no cost gets options for that in `options`, which name `spare_file`.
const char *inputs_prepare(struct scratch *scratch, const struct invocation *invocation,
                           const char *spare_file, struct text_list *options);

// Saves the absolute paths of the sources, headers and libraries that do not lie in `work`, and the
// names of those that do. Call it after the command, in the same folder. Without `header_list`, the
// preprocessor runs again.
struct pgokit_error *inputs_save(struct scratch *scratch, const struct invocation *invocation,
                                 const char *header_list, const char *work,
                                 const char *build_folder, uint64_t identity);

// A hash of the sizes and times of all the files that a build has saved. It is 0 if that cannot be
// told, or if one of them has changed at or after `limit`.
uint64_t inputs_hash(const char *build_folder, struct timespec limit);

// Whether the build may have read a file of its own folder that has one of these names.
bool inputs_include_any(const char *build_folder, const struct text_list *names);
