// Demangling the names of functions with a program that the user chooses.
#pragma once

#include "base/words.h"
#include "coverage/model.h"

// Sets each function's `shown_name`. The command gets one name on each line of its input, and must
// print as many. If it fails, the names stay as they are, with a warning. It is an error if it
// cannot be started.
struct pgokit_error *demangle_functions(const struct text_list *command,
                                        const struct warnings *warnings, struct coverage *coverage);
