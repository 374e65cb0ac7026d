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

// A hash of a file's identity.
static inline uint64_t file_key(uint64_t device, uint64_t inode)
{
	const uint64_t both[] = { device, inode };

	return str_hash((struct str){ (const char *)both, sizeof(both) });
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
