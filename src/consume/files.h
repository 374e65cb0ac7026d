// The files of a folder that is being consumed, and the names that they get on their way.
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/str.h"

// Starts the names of the state, lock and temporary files.
#define CONSUME_OWN_PREFIX ".pgokit-"

// Whether a program may still write to a file.
enum writers {
	WRITERS_NONE,
	WRITERS_UNLIKELY, // none is seen, and the file is finished if it stays unchanged for a
	                  // while
	WRITERS_POSSIBLE, // none is seen, but one could change it at any time
	WRITERS_SOME,
};

struct found_file {
	const char *path;
	const char *taken_path; // NULL until it is taken
	struct stat status;
	// If it is a link to a spilled sum, the batch that the sum replaced. `status` is then the
	// sum's, or the link's if the sum is gone.
	uint64_t spilled_batch;
	// Set by find_writers().
	enum writers writers;
	const char *doubt; // if set, why it must be left although no writer was seen
};

// All zeros is an empty list.
struct found_files {
	struct found_file *items;
	size_t len, capacity;
	struct arena arena;
};

// Replaces `out` with everything but folders and pgokit's own files. It follows no link below
// `folder`, except to spilled sums.
struct pgokit_error *found_files_list(const char *folder, struct found_files *out);
void found_files_free(struct found_files *files);

bool file_is_unchanged(const struct stat *before, const struct stat *after);

// A hash of a file's identity.
static inline uint64_t file_key(uint64_t device, uint64_t inode)
{
	const uint64_t both[] = { device, inode };

	return str_hash((struct str){ (const char *)both, sizeof(both) });
}

static inline const char *found_file_path(const struct found_file *file)
{
	return file->taken_path ? file->taken_path : file->path;
}

// Renames the file so that programs cannot open it again, and so that its name tells the batch.
// It stays untaken if it has disappeared.
struct pgokit_error *found_file_take(struct found_files *files, struct found_file *file,
                                     uint64_t batch);

// The batch that the file's name tells, or 0.
uint64_t path_taken_batch(const char *path);

// Takes the file out of its batch. It gets its name back, if that is still free.
struct pgokit_error *found_file_give_back(struct found_file *file);

// Deletes the file, and the sum if it is a link to one.
struct pgokit_error *found_file_delete(const struct found_file *file);

// The name of the file that holds a batch's spilled sum.
#define SPILLED_SUM_PREFIX "pgokit-spilled-1-"

// Makes the file and its name survive a power cut. A link is not followed to find its folder.
struct pgokit_error *sync_file(const char *path);
