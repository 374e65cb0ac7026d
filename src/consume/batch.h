// Putting a batch of taken files into the total, and settling one that was interrupted.
#pragma once

#include "base/str.h"
#include "consume/locks.h"

// The total, and pgokit's own files beside it. All zeros is an empty one.
struct total_paths {
	const char *given; // borrowed
	char *folder;      // ends in a slash, or is empty
	char *lock, *copy;
};

struct pgokit_error *total_paths_make(const char *total, struct total_paths *out);
void total_paths_free(struct total_paths *paths);

// Finishes or undoes whatever an earlier round left: in the folder that the total's lock file
// names, and in `folder`. Then lists the files of `folder`. If the lock is not held, there must be
// no lock file.
struct pgokit_error *batch_recover(const char *folder, const struct total_paths *total,
                                   struct lock_file *lock, struct found_files *out);

// Makes `sum` the total, and deletes the files. After an error, `lock->must_stay` tells whether the
// batch is left for batch_recover(); if not, the files are as they were or are counted and gone.
struct pgokit_error *batch_commit(const char *folder, const struct total_paths *total,
                                  struct lock_file *lock, const struct found_files *files,
                                  uint64_t batch, struct str sum);
