// Reading and writing sample profiles.
#pragma once

#include "base/io/input.h"
#include "format/summary.h"
#include "sample/model.h"

enum sample_format {
	SAMPLE_FORMAT_EXTBINARY,
	SAMPLE_FORMAT_BINARY,
	SAMPLE_FORMAT_TEXT,
	SAMPLE_FORMAT_COMPACT, // read only
	SAMPLE_FORMAT_GCOV,    // read only
};

// An entry in the section header table of an extbinary file.
struct sample_section {
	uint64_t type, flags, offset, size;
};

// The format and headers of the file that a profile was read from. All zeros is an empty origin.
struct sample_origin {
	enum sample_format format;
	uint64_t version; // 0 for text
	bool has_summary;
	struct summary summary;
	VECTOR(struct sample_section) sections;
	size_t unknown_sections; // how many non-empty sections of unknown type were skipped
};

// An outlet lets a reader add functions to the sum of a merge itself (see merge/feed.h). What it
// keeps must still go to sample_merger_add().
struct sample_outlet {
	struct sample_merger *merger; // NULL if the file must be kept whole
	uint64_t weight;
	// Without this, functions are added before the rest of the file is read, so a damaged file
	// is partly added. That suits only a merge that fails on any bad input.
	bool is_all_or_nothing;
};

const char *sample_format_name(enum sample_format format);

// Whether a file that starts with `head` is a sample profile, perhaps a damaged one.
bool sample_detect(struct str head, enum sample_format *format);

// Reads a file into an empty profile, which keeps no pointer into `bytes`. A file without the magic
// number of a binary format is read as text. Call sample_profile_settle() before using the result
// on its own. `origin` must be empty or NULL.
struct pgokit_error *sample_read(struct str bytes, const char *path, struct sample_profile *profile,
                                 struct sample_origin *origin);

// Like sample_read(), but reads a text, binary or extbinary file in pieces, so that it need not be
// in memory as a whole. The functions of the file may be passed to `outlet` instead of staying in
// `profile`.
struct pgokit_error *sample_read_input(struct input *in, struct sample_outlet outlet,
                                       struct sample_profile *profile,
                                       struct sample_origin *origin);

// Like sample_read_input(), but of an extbinary file it reads only the section table and the
// summary. Of the other sections it checks only the extents and the flags. The other formats have
// no sections, and are not read. `origin` must not be NULL.
struct pgokit_error *sample_read_sections(struct input *in, struct sample_profile *profile,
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

// All zeros selects uncompressed extbinary for the newest LLVM.
struct sample_write_options {
	enum sample_format format;
	unsigned release; // the oldest LLVM that must read the file, or 0 for the newest
	enum sample_vtables vtables;
	// Writes functions without inlinees separately from the rest. Plain binary cannot do this.
	bool split_layout;
	bool compress, use_md5; // only for extbinary
};

// Appends a whole file to `out`, and warns about any data that the format or the release cannot
// hold. The profile must be settled.
struct pgokit_error *sample_write(const struct sample_profile *profile,
                                  const struct sample_write_options *options,
                                  const struct warnings *warnings, struct buffer *out);

// Like sample_write(), but writes only as many of the hottest functions as fit in `limit` bytes. A
// `limit` of 0 means no limit.
struct pgokit_error *sample_write_limited(const struct sample_profile *profile,
                                          const struct sample_write_options *options,
                                          uint64_t limit, const struct warnings *warnings,
                                          struct buffer *out);
