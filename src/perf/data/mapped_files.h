// The files that a recording mentions, and which of them are the binary being profiled.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "base/table.h"
#include "binary/binary.h"

enum file_match {
	FILE_OTHER,
	FILE_SAME_BUILD,
	FILE_SAME_NAME, // the name matches and no build ID was recorded, so it is assumed to match
	FILE_OTHER_BUILD, // the name matches, but the build ID differs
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
	char *real_path; // the binary's resolved path; NULL if it has been deleted
	struct table by_path;
	struct arena arena;
};

// Finds or adds a file, and gives its index. An empty `build_id` matches the first file with this
// path.
struct pgokit_error *mapped_files_get(struct mapped_files *files, struct str path,
                                      struct str build_id, size_t *index);

// Records an entry of perf's build ID table, which may arrive after the samples.
struct pgokit_error *mapped_files_identify(struct mapped_files *files, struct str path,
                                           struct str build_id);

// Fails if no sample is in the binary, and says where the samples are instead. Warns about samples
// from another build, and about samples that were matched by file name alone.
struct pgokit_error *mapped_files_check(const struct mapped_files *files, bool has_samples_inside,
                                        const struct warnings *warnings);

void mapped_files_free(struct mapped_files *files);
