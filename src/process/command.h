// A command that the user gives as one piece of text.
#pragma once

#include "base/words.h"

// Appends the words of `text` to `out`, split as a shell would split them. No shell will run them,
// so it is an error if the text has an unquoted operator or starts with NAME=VALUE. It is also one
// if the text is empty or leaves a quote open.
struct pgokit_error *command_split(const char *text, struct arena *arena, struct text_list *out);
