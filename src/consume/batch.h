// Commits a batch of taken files to the total, and recovers from an interrupted commit.
#pragma once

#include "base/str.h"
#include "consume/locks.h"

// The paths of the total, and of pgokit's own files beside it. All zeros is the empty state.
struct total_paths {
	const char *given; // the total's path as the user gave it; borrowed
	char *folder;      // ends in a slash, or is empty
	char *lock, *copy;
};

struct pgokit_error *total_paths_make(const char *total, struct total_paths *out);
void total_paths_free(struct total_paths *paths);

// Finishes or undoes whatever an earlier round left incomplete, both in the folder that the total's
// lock file names and in `folder`. Then lists the files of `folder` in `out`. The caller must hold
// `lock`, unless the lock file does not exist.
struct pgokit_error *batch_recover(const char *folder, const struct total_paths *total,
                                   struct lock_file *lock, struct found_files *out);

// Writes `sum` as the new total, and deletes the files. After an error, `lock->must_stay` is set if
// the batch is left for batch_recover(). If it is clear, the files are either unchanged and
// uncounted, or counted and deleted.
struct pgokit_error *batch_commit(const char *folder, const struct total_paths *total,
                                  struct lock_file *lock, const struct found_files *files,
                                  uint64_t batch, struct str sum);
