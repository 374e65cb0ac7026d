// The files that a recording mentions, and which of them are the binaries being profiled.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "base/table.h"
#include "binary/binary.h"
#include "perf/data/recorded_counts.h"

struct recorded_binary {
	const struct binary *binary;
	char *real_path; // its resolved path; NULL if it has been deleted
	struct recorded_counts recorded;
	uint64_t last_trace; // the number of the last trace that `recorded` counts as inside
};

enum file_match {
	FILE_OTHER,
	FILE_SAME_BUILD,
	FILE_SAME_NAME, // the name matches and no build ID was recorded, so it is assumed to match
	FILE_OTHER_BUILD, // the name matches, but the build ID differs
};

struct mapped_file {
	struct str path, build_id;
	enum file_match match;
	size_t binary; // the index of the binary that `match` refers to, unless that is FILE_OTHER
	uint64_t samples, traces;
};

// All zeros is empty.
struct mapped_files {
	struct mapped_file *items;
	size_t len, capacity;
	VECTOR(struct recorded_binary) binaries;
	uint64_t samples, traces; // in the whole recording, without and with a branch stack
	struct table by_path;
	struct arena arena;
};

// Appends a binary to those that are counted. Call it before the first record. The binary must
// outlive `files`.
struct pgokit_error *mapped_files_want(struct mapped_files *files, const struct binary *binary);

// Returns the binary that a file is, or NULL if it is not counted.
struct recorded_binary *mapped_files_binary(const struct mapped_files *files, size_t index);

// Finds or adds a file, and gives its index. An empty `build_id` matches the first file with this
// path.
struct pgokit_error *mapped_files_get(struct mapped_files *files, struct str path,
                                      struct str build_id, size_t *index);

// Records an entry of perf's build ID table, which may arrive after the samples.
struct pgokit_error *mapped_files_identify(struct mapped_files *files, struct str path,
                                           struct str build_id);

// Fails if no sample is in the binary, and says where the samples are instead. Warns about samples
// from another build, and about samples that were matched by file name alone.
struct pgokit_error *mapped_files_check(const struct mapped_files *files,
                                        const struct warnings *warnings);

void mapped_files_free(struct mapped_files *files);
