// Lists, renames and deletes the files of a folder that is being consumed.
#pragma once

#include <sys/stat.h>

#include "base/arena.h"
#include "base/error.h"
#include "base/io/folder.h"
#include "base/memory.h"
#include "base/str.h"

// The prefix of the names of pgokit's state, lock and temporary files.
#define CONSUME_OWN_PREFIX ".pgokit-"

// Whether a program may still write to a file.
enum writers {
	WRITERS_NONE,
	WRITERS_UNLIKELY, // none is seen; the file is finished if it stays unchanged a while
	WRITERS_POSSIBLE, // none is seen, but one could change it at any time
	WRITERS_SOME,
};

struct found_file {
	const char *path;
	const char *taken_path; // NULL until it is taken
	struct stat status;
	// For a link to a spilled sum, the batch that the sum replaced, and otherwise 0. `status`
	// then describes the sum, or the link if the sum is gone.
	uint64_t spilled_batch;
	// Set by find_writers().
	enum writers writers;
	const char *doubt; // if set, why the file is left alone although no writer was seen
};

// All zeros is an empty list.
struct found_files {
	struct found_file *items;
	size_t len, capacity;
	struct arena arena;
};

// Replaces `out` with all files below `folder`, except directories and pgokit's own files. It
// follows no symbolic link below `folder`, except those to spilled sums.
struct pgokit_error *found_files_list(const char *folder, struct found_files *out);
void found_files_free(struct found_files *files);

bool file_is_unchanged(const struct stat *before, const struct stat *after);

static inline const char *found_file_path(const struct found_file *file)
{
	return file->taken_path ? file->taken_path : file->path;
}

// Takes the file into a batch by renaming it to pgokit-taken-BATCH-N, so that programs cannot open
// it again. If the file has disappeared, `taken_path` stays NULL and there is no error.
struct pgokit_error *found_file_take(struct found_files *files, struct found_file *file,
                                     uint64_t batch);

// Returns the batch ID in the name of a taken file, or 0 for any other file.
uint64_t path_taken_batch(const char *path);

// Undoes found_file_take(). The file gets its old name back or, if that is in use, a name that
// starts with pgokit-later-.
struct pgokit_error *found_file_give_back(struct found_file *file);

// Deletes the file. If it is a link to a spilled sum, deletes the sum too.
struct pgokit_error *found_file_delete(const struct found_file *file);

// The name of a spilled sum is this prefix, followed by the batch ID.
#define SPILLED_SUM_PREFIX "pgokit-spilled-1-"

// Calls fsync() on the file and its folder, so that its contents and its name survive a power cut.
// For a symbolic link, the folder is the one that holds the link.
struct pgokit_error *sync_file(const char *path);
