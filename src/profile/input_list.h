// From what the user names (files, directories, lists and weights) to the inputs of a merge.
#pragma once

#include "base/arena.h"
#include "profile/merge.h"

// The lock file of `merge --consume`. It is no profile, so listing a folder passes over it.
#define FOLDER_LOCK_NAME ".pgokit-consumer"

// All zeros is an empty list.
struct input_list {
	VECTOR(struct merge_input) files;
	const char *output; // to warn of, if a directory holds it; may be NULL
	const struct warnings *warnings;
	struct arena arena;
};

// A file, "-", or a directory with all the files below it, in order of name.
struct pgokit_error *input_list_add(struct input_list *list, const char *path, uint64_t weight);

// "WEIGHT,PATH".
struct pgokit_error *input_list_add_weighted(struct input_list *list, const char *text);

// A file with one "PATH" or "WEIGHT,PATH" on each line.
struct pgokit_error *input_list_add_listed(struct input_list *list, const char *list_path);

void input_list_free(struct input_list *list);
