// The files that a recording mentions, and which of them are the binary being profiled.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "base/table.h"
#include "binary/binary.h"

enum file_match {
	FILE_OTHER,
	FILE_SAME_BUILD,
	FILE_SAME_NAME, // and a build ID is missing, so it is taken on trust
	FILE_OTHER_BUILD,
};

struct mapped_file {
	struct str path, build_id;
	enum file_match match;
	uint64_t samples;
};

// Set `binary` and zero the rest.
struct mapped_files {
	struct mapped_file *items;
	size_t len, capacity;
	const struct binary *binary;
	char *real_path; // of the binary, unless it has been deleted
	struct table by_path;
	struct arena arena;
};

// Finds or adds a file. Without a build ID, it is the first that had this path.
struct pgokit_error *mapped_files_get(struct mapped_files *files, struct str path,
                                      struct str build_id, size_t *index);

// Takes in an entry of perf's list of build IDs, which may come after the samples.
struct pgokit_error *mapped_files_identify(struct mapped_files *files, struct str path,
                                           struct str build_id);

// Fails, saying where the samples are instead, if none is in the binary. Warns of doubtful ones.
struct pgokit_error *mapped_files_check(const struct mapped_files *files, bool has_samples_inside,
                                        const struct warnings *warnings);

void mapped_files_free(struct mapped_files *files);
