// Copying, hashing and removing files and folders.
#pragma once

#include <dirent.h>
#include <stdint.h>
#include <sys/stat.h>

#include "base/error.h"
#include "base/io/folder.h"
#include "base/io/path.h"

// Makes `path` a real folder. A file or link in its place is removed. Its parent must exist.
struct pgokit_error *folder_create_in_place(const char *path, mode_t mode);

// Copies a folder with all that is in it, and links as links. `to` may exist, but must not lie in
// `from`. Sockets, FIFOs and devices have no contents, and are not copied.
struct pgokit_error *folder_copy(const char *from, const char *to);

// Like `rm -rf`, but also removes read-only folders. It never follows a link.
struct pgokit_error *folder_remove(const char *path);

// Gets the next name other than "." and "..". It is NULL at the end, and after a failure, which
// sets errno.
const char *folder_next_name(DIR *folder);

// Copies a file with its permissions and modification time. `to` is replaced by a rename, so
// nothing is written through a link or a hard link.
struct pgokit_error *file_copy(const char *from, const char *to);

// The same, but gives the copy these permissions and this time.
struct pgokit_error *file_copy_as(const char *from, const char *to, mode_t mode,
                                  struct timespec modified);

struct pgokit_error *file_hash(const char *path, uint64_t *out);

// The first bytes of a file, which tell its format.
struct file_head {
	char bytes[256];
	size_t len;
};

struct pgokit_error *file_hash_with_head(const char *path, uint64_t *out, struct file_head *head);

// Makes `path` a symbolic link to `target`, atomically.
struct pgokit_error *link_replace(const char *target, const char *path);

// Returns the target of a link, which the caller frees, or NULL with errno set.
char *link_read(const char *path);

bool path_exists(const char *path);
bool is_link(const char *path);

// Fails once a stop signal has come. Long loops call it.
struct pgokit_error *error_if_stopped(void);
