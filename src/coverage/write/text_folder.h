// The folder that `show -output-dir` fills with text, in llvm-cov's layout.
#pragma once

#include "coverage/write/show_options.h"

// Sets `*out` to FOLDER/coverage/SOURCE + NAME + ".txt", which the caller frees, and makes the
// folder that it is in. That is always below FOLDER, whatever SOURCE is.
struct pgokit_error *text_folder_prepare(const char *folder, struct str source, const char *name,
                                         char **out);

// Writes FOLDER/index.txt, and one for each folder of sources if the options ask for that.
struct pgokit_error *text_folder_write_indexes(const struct coverage *coverage,
                                               const struct show_options *options);
