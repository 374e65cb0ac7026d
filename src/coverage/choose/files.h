// Choosing the source files that the output is about.
#pragma once

#include "coverage/choose/patterns.h"
#include "coverage/model.h"

// All zeros chooses every file.
struct file_choice {
	struct patterns ignored;
	struct text_list named; // absolute paths, in the order given
	struct arena arena;
};

// Adds a file, or the files below a folder, to `named`, unless they are ignored. A path that does
// not exist is left out with a warning, unless it `may_be_elsewhere`.
struct pgokit_error *file_choice_add(struct file_choice *choice, const char *path,
                                     bool may_be_elsewhere, const struct warnings *warnings);

// Sets `coverage->chosen`, and leaves only functions of such files in `left_out`. If files are
// named and none is in the coverage, it chooses none, or all if it `falls_back`; llvm-cov's
// commands differ in that. `*is_by_name` tells whether the result is what was named.
struct pgokit_error *choose_files(const struct file_choice *choice, bool falls_back,
                                  const struct warnings *warnings, struct coverage *coverage,
                                  bool *is_by_name);

// Whether a pattern matches the path. It has the type of `is_ignored` in `struct path_options`.
bool file_choice_ignores(const void *choice, const char *path);

void file_choice_free(struct file_choice *choice);
