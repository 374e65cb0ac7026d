// Reading and making folders.
#pragma once

#include <dirent.h>

#include "base/memory.h"
#include "base/words.h"

static inline void folder_close(DIR **folder)
{
	if (*folder)
		closedir(TAKE(*folder));
}

bool path_is_folder(const char *path);

enum folder_order {
	FOLDER_BY_NAME,
	FOLDER_AS_STORED,
};

// Appends the paths of the regular files in and below a folder, and keeps their text in the arena.
// Links are followed, except those that lead nowhere or back to a folder above.
struct pgokit_error *folder_list_files(const char *path, enum folder_order order,
                                       struct arena *arena, struct text_list *out);

// Like `mkdir -p`.
struct pgokit_error *folder_create_all(const char *path);
