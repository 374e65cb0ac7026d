// The files that a compiler's command reads outside its build, such as "../lib/config.h". No
// listing of the source tree shows those, and a makefile may not know of them either.
#pragma once

#include "optimize/wrapper/invocation.h"

// Returns the file in which the command will list its headers, or NULL if it will not. A command
// that can list them at no cost gets options for that in `options`, which name `spare_file`.
const char *inputs_prepare(struct scratch *scratch, const struct invocation *invocation,
                           const char *spare_file, struct text_list *options);

// Appends the absolute paths of the sources, headers and libraries that do not lie in `work`. Call
// it after the command, in the same folder. Without `header_list`, the preprocessor runs again.
void inputs_find(struct scratch *scratch, const struct invocation *invocation,
                 const char *header_list, const char *work, struct text_list *out);
