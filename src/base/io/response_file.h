// "@file": more words of a command line, split and quoted as GCC and LLVM do it.
#pragma once

#include "base/words.h"

// Appends `word`, or the words of the file that it names. A word that names no file stays as it is.
struct pgokit_error *response_file_expand(const char *word, struct arena *arena,
                                          struct text_list *out);
