// Temporary folders and files.
#pragma once

#include "base/error.h"

// Makes a private folder in TMPDIR, or else in /tmp. Its path is absolute, so that it also serves a
// child that works in another folder. Free the path after removing the folder.
struct pgokit_error *temporary_folder_create(char **out);

// Removes a folder with all that is in it, without following links.
void temporary_folder_remove(const char *path);

// A file in memory, so that nothing is left behind. All zeros is a closed one.
struct memory_file {
	int fd;
	char path[sizeof("/proc/self/fd/2147483647")];
};

// If the file `is_inherited`, programs that we start can open it by the same path.
struct pgokit_error *memory_file_create(struct memory_file *file, bool is_inherited);

static inline bool memory_file_is_open(const struct memory_file *file)
{
	return *file->path != '\0';
}

void memory_file_close(struct memory_file *file);
