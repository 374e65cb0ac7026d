// The files that a recording mentions, and which of them are the binaries being profiled.
#pragma once

#include "base/arena.h"
#include "base/memory.h"
#include "base/table.h"
#include "base/words.h"
#include "binary/binary.h"
#include "perf/data/recorded_counts.h"

struct recorded_binary {
	const struct binary *binary;
	char *real_path; // the resolved path of a named binary; NULL if it has been deleted
	struct recorded_counts recorded;
	uint64_t last_trace; // the number of the last trace that `recorded` counts as inside

	// The rest is for a binary that was not named, but found in the recording.
	bool is_found;
	struct binary *file, *debug_file; // owned, until someone takes them
	const char *refusal;              // why it is left out after all, or NULL
};

enum file_match {
	FILE_OTHER,
	FILE_SAME_BUILD,
	FILE_SAME_NAME, // the name matches and no build ID was recorded, so it is assumed to match
	FILE_OTHER_BUILD, // the name matches, but the build ID differs
};

// The path, and one of the other two if the recording has it.
struct file_identity {
	struct str path, build_id;
	uint64_t inode;
};

struct mapped_file {
	struct str path, build_id;
	uint64_t inode;
	enum file_match match;
	size_t binary; // the index of the binary that `match` refers to, unless that is FILE_OTHER
	uint64_t samples, traces;
	// The samples and traces in anonymous memory that lay where this file's code had been, and
	// that could not be shown to be that code.
	uint64_t covered;
	const char *refusal; // why it cannot be profiled, once that is known
	bool is_judged;      // It was opened, so another attempt would give the same `refusal`.
};

// All zeros is empty.
struct mapped_files {
	struct mapped_file *items;
	size_t len, capacity;
	VECTOR(struct recorded_binary) binaries;
	uint64_t samples, traces; // in the whole recording, without and with a branch stack
	uint64_t traces_inside;   // those that any binary counts as inside
	uint64_t last_trace;      // the number of the last of those

	// These three are set before the first record.
	bool takes_all; // Every file that can be profiled is added to `binaries`.
	bool is_live;   // The records are of processes that are running on this machine now.
	struct text_list debug_paths; // borrowed; debug files for the binaries that are found

	uint64_t bytes_kept; // of the found files that were read into memory
	size_t open_count;   // of the found files
	size_t crowded_out;  // the files that were not kept for want of descriptors
	struct table by_path;
	struct arena arena;
};

// Appends a binary to those that are counted. Call it before the first record. The binary must
// outlive `files`.
struct pgokit_error *mapped_files_want(struct mapped_files *files, const struct binary *binary);

// Returns the binary that a file is, or NULL if it is not counted.
struct recorded_binary *mapped_files_binary(const struct mapped_files *files, size_t index);

// Finds or adds a file, and gives its index. A path alone matches the first file with that path.
struct pgokit_error *mapped_files_get(struct mapped_files *files, struct file_identity identity,
                                      size_t *index);

// Records an entry of perf's build ID table, which may arrive after the samples.
struct pgokit_error *mapped_files_identify(struct mapped_files *files, struct str path,
                                           struct str build_id);

// Whether a recorded build ID, which perf may have truncated or padded, equals another.
bool build_ids_match(struct str a, struct str b);

// Returns the path without the " (deleted)" that the kernel appends.
struct str mapped_path_on_disk(struct str path);

// Whether the kernel's name for a mapping stands for plain memory, in huge pages or not.
bool mapped_path_is_anonymous(struct str path);

static inline bool recorded_binary_has_samples(const struct recorded_binary *binary)
{
	return binary->recorded.samples_inside || binary->recorded.traces_inside;
}

void mapped_files_free(struct mapped_files *files);
