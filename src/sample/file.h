// Reading and writing sample profiles.
#pragma once

#include "base/io/input.h"
#include "format/summary.h"
#include "sample/merge.h"

enum sample_format {
	SAMPLE_FORMAT_EXTBINARY,
	SAMPLE_FORMAT_BINARY,
	SAMPLE_FORMAT_TEXT,
	SAMPLE_FORMAT_COMPACT, // read only
	SAMPLE_FORMAT_GCOV,    // read only
};

// An entry in the table of an extbinary file.
struct sample_section {
	uint64_t type, flags, offset, size;
};

// What a file says about itself. All zeros is an empty one.
struct sample_origin {
	enum sample_format format;
	uint64_t version; // 0 for text
	bool has_summary;
	struct summary summary;
	VECTOR(struct sample_section) sections;
	size_t unknown_sections; // that are not empty, and were skipped
};

const char *sample_format_name(enum sample_format format);

// Whether a file that starts with `head` is a sample profile, perhaps a damaged one.
bool sample_detect(struct str head, enum sample_format *format);

// Reads into an empty profile, which keeps no pointer into `bytes`. Anything without the magic
// number of a binary format is taken for text. Call sample_profile_settle() before using the result
// on its own. `origin` must be empty or NULL.
struct pgokit_error *sample_read(struct str bytes, const char *path, struct sample_profile *profile,
                                 struct sample_origin *origin);

// The same, but text is never in memory as a whole, and the first functions may go to `outlet`.
struct pgokit_error *sample_read_input(struct input *in, struct sample_outlet outlet,
                                       struct sample_profile *profile,
                                       struct sample_origin *origin);

// Adds the names in a text file, one on each line, to the profile's symbol list.
struct pgokit_error *sample_read_symbols(struct str text, const char *path,
                                         struct sample_profile *profile);

// Computes the summary if the file has none. The profile must be settled.
struct pgokit_error *sample_origin_summarize(struct sample_origin *origin,
                                             const struct sample_profile *profile);

void sample_origin_free(struct sample_origin *origin);

enum sample_vtables {
	SAMPLE_VTABLES_IF_ANY,
	SAMPLE_VTABLES_ALWAYS, // mark an extbinary file as having them, even if there are none
	SAMPLE_VTABLES_NEVER,
};

// All zeros is plain extbinary for the newest LLVM.
struct sample_write_options {
	enum sample_format format;
	unsigned release; // of the oldest LLVM that must read the file, or 0
	enum sample_vtables vtables;
	bool split_layout;      // functions without inlinees are set apart; not for plain binary
	bool compress, use_md5; // only for extbinary
};

// Appends a whole file to `out`, and warns about what it cannot hold. The profile must be settled.
struct pgokit_error *sample_write(const struct sample_profile *profile,
                                  const struct sample_write_options *options,
                                  const struct warnings *warnings, struct buffer *out);

// The same, but with only as many of the hottest functions as fit in `limit` bytes, unless that is
// 0.
struct pgokit_error *sample_write_limited(const struct sample_profile *profile,
                                          const struct sample_write_options *options,
                                          uint64_t limit, const struct warnings *warnings,
                                          struct buffer *out);
