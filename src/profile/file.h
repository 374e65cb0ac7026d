// Reading one profile of any kind. Unless the caller says otherwise, the whole file is read and
// validated before it is used.
#pragma once

#include "instr/indexed/file.h"
#include "instr/raw/read.h"
#include "instr/view.h"
#include "memprof/indexed/indexed.h"
#include "profile/detect.h"
#include "profile/programs/correlation.h"
#include "profile/programs/memprof_program.h"
#include "sample/file.h"
#include "sample/transform/rewrite.h"

// With all zeros, any profile can be read that does not need its program's binary.
struct read_options {
	enum profile_kind kind;
	const char *profiled_binary; // for raw MemProf files
	struct correlation_options correlation;
	bool has_fs_discriminators; // for sample files that have no flag for them
	enum sample_fs_pass fs_pass;
	bool trust_build_ids; // see raw_layout_compare_build_id()
};

// Applies the options about discriminators to the samples of one file.
struct pgokit_error *read_options_adjust_samples(const struct read_options *options,
                                                 const char *path, const struct warnings *warnings,
                                                 struct sample_profile *samples);

// Whether the input can be opened to look at it, and then again to read it. A pipe cannot.
bool profile_is_regular_file(const char *path);

// The state shared by all the files that one command reads. Several threads may use it at once. All
// zeros is a closed context, and an open one must not be moved.
struct read_context {
	struct read_options options;
	struct name_pool *names;    // borrowed
	struct spare_threads spare; // for large files; none until the user of the context sets them
	struct raw_cache layouts;
	struct correlation *correlation;
	struct memprof_program *program;
};

struct pgokit_error *read_context_open(struct read_context *context,
                                       const struct read_options *options, struct name_pool *names);
void read_context_close(struct read_context *context);

// A reader for one file at a time, which reuses its memory for the next. `format` tells which
// members hold data.
struct profile_file {
	struct read_context *context;
	struct input input;
	enum profile_format format;
	// If this is set before reading, an impossibly large raw count causes a warning instead of
	// an error, so that the user can inspect the file.
	bool shows_corrupt_counts;
	// If these are set before reading, some parts are left in the open file, unchecked, for the
	// caller to take from there: the records of `indexed`, and the counters that `raw` does not
	// hold.
	bool leaves_records, leaves_counters;
	struct record_visitor visitor; // set by profile_read_and_visit()
	bool wants_only_sections;      // see sample_read_sections()

	struct raw_reader raw;
	struct indexed_file indexed;    // if its records are left or visited
	struct instr_profile instr;     // for a raw file, only after raw_reader_to_profile()
	struct memprof_profile memprof; // before memprof_finish(); also from indexed files
	struct memprof_indexed_header memprof_header;
	struct sample_profile samples; // before sample_profile_settle()
	struct sample_origin sample_origin;
	// If this is set before reading, the reader may pass functions straight to a merge.
	// `samples` then holds only the ones that it did not pass on.
	struct sample_outlet sample_outlet;
};

struct profile_file profile_file_new(struct read_context *context);

// Opens the file and finds its format. `path` is borrowed.
struct pgokit_error *profile_file_open(struct profile_file *file, const char *path);
struct pgokit_error *profile_file_open_bytes(struct profile_file *file, const char *path,
                                             struct str bytes);

struct pgokit_error *profile_file_read(struct profile_file *file, enum raw_salvage salvage,
                                       const struct warnings *warnings);

void profile_file_free(struct profile_file *file);

// A single file, loaded without merging: its records are in file order and may include duplicates.
// All zeros is a closed profile, and an open one must not be moved.
struct loaded_profile {
	struct name_pool names;
	struct read_context context;
	struct profile_file file;
};

// Opens the file and detects its format, without parsing it.
struct pgokit_error *profile_open(const char *path, const struct read_options *options,
                                  struct loaded_profile *out);

// Reads an open profile and makes it ready for use. Raw dumps are converted into `file.instr`,
// MemProf data goes through memprof_finish(), and samples go through sample_profile_settle().
struct pgokit_error *profile_read(struct loaded_profile *profile, const struct warnings *warnings);

// Like profile_read(), but gives the counter records to the visitor, and keeps only those of a text
// file. The visitor may get records of a file that then proves to be damaged. `threads` is 0 to
// choose.
struct pgokit_error *profile_read_and_visit(struct loaded_profile *profile, unsigned threads,
                                            struct record_visitor visitor,
                                            const struct warnings *warnings);

// The records of a profile that was read in that way, to visit them again.
struct record_source profile_records(const struct loaded_profile *profile);

// Lets `profile`, before it is read, use the raw layouts of `other`, which must be closed later.
// Then two dumps of one binary are decoded once. The names go to the other's pool.
void profile_share_layouts(struct loaded_profile *profile, struct loaded_profile *other);

void profile_close(struct loaded_profile *profile);
