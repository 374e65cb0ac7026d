// Keeping consumers apart: one to a folder, and one at a time to a total.
#pragma once

#include "consume/files.h"
#include "profile/input_list.h"

// A lock on a file that exists only while it is held. All zeros is one that is not held.
struct lock_file {
	char *path;
	int fd;
	bool must_stay; // the file outlives the lock, as it may name a batch that is not settled
};

void lock_file_release(struct lock_file *lock);

// Waits for the consumers of other folders.
struct pgokit_error *lock_total(const char *lock_path, const char *total, struct lock_file *out);

// A bind-mounted total has another lock file beside it in each container, so it is locked itself as
// well. `*fd` starts at -1. The caller closes it if it is set, even after an error.
struct pgokit_error *lock_mounted_total(const char *total, int *fd);

// All zeros is one that is not held.
struct folder_lock {
	VECTOR(int) folders;
	struct lock_file file;
};

// Fails if another consumer has this folder, or one above or below it.
struct pgokit_error *lock_folder(const char *folder, const struct warnings *warnings,
                                 struct folder_lock *out);
void folder_lock_release(struct folder_lock *lock);

// Whether somebody holds a record lock for writing on any part of the open file.
bool file_is_write_locked(int fd);

// Fails if a consumer holds the lock file at `path`, which need not exist.
struct pgokit_error *folder_lock_check_free(const char *path);
