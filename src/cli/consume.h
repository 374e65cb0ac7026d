// merge --consume: adds the files of a folder to a total and deletes them, each exactly once.
#pragma once

#include <sys/stat.h>

#include "base/buffer.h"
#include "profile/merge.h"

struct consume_job {
	const char *folder, *total;
	bool watch;
	// Gives the bytes of the sum. An input that fails is skipped, and gets one of `errors`.
	struct pgokit_error *(*merge)(void *context, const struct merge_input *inputs, size_t count,
	                              struct pgokit_error **errors, struct buffer *out);
	void *context;
};

struct pgokit_error *consume(const struct consume_job *job);

// The files of the folder (consume_files.c)

// Starts the names of the state, lock and temporary files.
#define CONSUME_OWN_PREFIX ".pgokit-"

struct found_file {
	const char *path;
	const char *taken_path; // NULL until it is taken
	struct stat status;
};

// All zeros is an empty list.
struct found_files {
	struct found_file *items;
	size_t len, capacity;
	struct arena arena;
};

// Lists everything but folders and pgokit's own files, following no link below `folder`.
struct pgokit_error *found_files_list(const char *folder, struct found_files *out);
void found_files_free(struct found_files *files);

bool file_is_unchanged(const struct stat *before, const struct stat *after);

enum writers {
	WRITERS_NONE,
	WRITERS_SOME,
	WRITERS_UNKNOWN
};

enum writers file_writers(const char *path);

// Renames the file so that programs cannot open it again, and so that its name tells the batch.
struct pgokit_error *found_file_take(struct found_files *files, struct found_file *file,
                                     uint64_t batch);
bool path_is_taken(const char *path, uint64_t batch);

// Takes the file out of its batch. It gets its name back, if that is still free.
struct pgokit_error *found_file_give_back(struct found_file *file);

// The record of a batch on its way into the total (consume_state.c)

struct consume_state {
	uint64_t batch;
	uint64_t old_total, new_total; // hashes of its bytes
};

struct pgokit_error *consume_state_write(const char *path, const struct consume_state *state);

// `batch` is 0 if there is no such file.
struct pgokit_error *consume_state_read(const char *path, struct consume_state *out);

// The lock file of a total names the batch that is on its way in, and that batch's folder.
struct pgokit_error *consume_claim_write(int lock, uint64_t batch, const char *folder);

// `*batch` is 0 if there is none. The caller frees `*folder`.
struct pgokit_error *consume_claim_read(const char *path, uint64_t *batch, char **folder);
