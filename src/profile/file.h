// Reading one profile of any kind, whole, before anything is done with it.
#pragma once

#include "instr/raw/read.h"
#include "memprof/indexed/indexed.h"
#include "profile/detect.h"
#include "profile/programs/correlation.h"
#include "profile/programs/memprof_program.h"
#include "sample/file.h"
#include "sample/transform/rewrite.h"

// All zeros reads any profile that needs no program beside it.
struct read_options {
	enum profile_kind kind;
	const char *profiled_binary; // for raw MemProf files
	struct correlation_options correlation;
	bool has_fs_discriminators; // in sample files that cannot say so
	enum sample_fs_pass fs_pass;
};

// What the files of one job share. Threads may use it together. All zeros is a closed one, and an
// open one must not move.
struct read_context {
	struct read_options options;
	struct name_pool *names; // borrowed
	struct raw_cache layouts;
	struct correlation *correlation;
	struct memprof_program *program;
};

struct pgokit_error *read_context_open(struct read_context *context,
                                       const struct read_options *options, struct name_pool *names);
void read_context_close(struct read_context *context);

// One of these reads many files in turn, and reuses its memory. `format` tells which parts are set.
struct profile_file {
	struct read_context *context;
	struct input input;
	enum profile_format format;
	// If set before reading, an impossible raw count is only a warning, so that it can be
	// looked at.
	bool shows_corrupt_counts;

	struct raw_reader raw;
	struct instr_profile instr;     // for a raw file, only after raw_reader_to_profile()
	struct memprof_profile memprof; // not finished; also part of an indexed file
	struct memprof_indexed_header memprof_header;
	struct sample_profile samples; // not settled
	struct sample_origin sample_origin;
	struct sample_outlet sample_outlet; // if set before reading, `samples` may be only the rest

	struct name_list recent_names;
};

struct profile_file profile_file_new(struct read_context *context);

// Opens the file and finds its format. `path` is borrowed.
struct pgokit_error *profile_file_open(struct profile_file *file, const char *path);
struct pgokit_error *profile_file_open_bytes(struct profile_file *file, const char *path,
                                             struct str bytes);

struct pgokit_error *profile_file_read(struct profile_file *file, enum raw_salvage salvage,
                                       const struct warnings *warnings);

void profile_file_free(struct profile_file *file);

// One file on its own, as it is: in file order and with its repeats. All zeros is a closed one, and
// an open one must not move.
struct loaded_profile {
	struct name_pool names;
	struct read_context context;
	struct profile_file file;
};

// Stops after finding the format.
struct pgokit_error *profile_open(const char *path, const struct read_options *options,
                                  struct loaded_profile *out);

// Reads an open profile: raw dumps become `instr`, MemProf data is finished and samples are
// settled.
struct pgokit_error *profile_read(struct loaded_profile *profile, const struct warnings *warnings);

void profile_close(struct loaded_profile *profile);
