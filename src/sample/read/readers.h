// What the readers of sample profiles share.
#pragma once

#include <inttypes.h>

#include "base/cursor.h"
#include "base/io/lines.h"
#include "sample/file.h"
#include "sample/merge/feed.h"
#include "sample/read/name_queue.h"
#include "sample/read/section_stream.h"

#define SAMPLE_TOO_DEEP "functions are inlined more than %d levels deep"
#define SAMPLE_MIXED_CONTEXTS "functions with and without a [context] cannot be in one profile"

// For the steps of a scanner, whose state stays in registers only if none of them is a call.
#define ALWAYS_INLINE static inline __attribute__((always_inline))

struct sample_frames {
	struct sample_frame *items;
	size_t len, capacity;
};

// Text

bool sample_text_detect(struct str head);
struct pgokit_error *sample_read_text(struct str text, const char *path,
                                      struct sample_profile *profile);
struct pgokit_error *sample_read_text_input(struct input *in, struct sample_outlet outlet,
                                            struct sample_profile *profile);

// Whether the line at the start of `text` is certainly a heading, whatever comes before it.
bool sample_text_is_heading(struct str text);

struct sample_heading {
	struct str name;
	uint64_t total, head;
};

struct sample_text_outliner {
	struct sample_feed *feed;
	struct sample_name_queue *names;
	const char *last; // the newline at which scanning ends, or NULL to scan nothing
	bool lost_names;  // memory ran out while the queue was flushed
};

// Prepares for a piece of text.
void sample_text_outliner_start(struct sample_text_outliner *outliner, struct str text);

// Tries to read the body after a heading into the feed's batch. If it can, it sets `*is_read` and
// moves `in` on. Returns false when memory runs out.
bool sample_outline_text(struct sample_text_outliner *outliner, struct sample_heading heading,
                         struct lines *in, bool *is_read);

// Parses a context such as "[main:3 @ f]" into the name and callers of `out`. The callers are
// stored in `frames`. If the text is malformed, `out->name` is NULL and no error is returned.
struct pgokit_error *sample_parse_context(struct sample_profile *profile, struct str text,
                                          struct sample_frames *frames,
                                          struct sample_function *out);

// Binary, compact and extbinary

enum {
	SAMPLE_MAX_NUMBER_SIZE = 10
};

enum sample_name_encoding {
	SAMPLE_NAMES_TEXT,
	SAMPLE_NAMES_LEB_HASH,
	SAMPLE_NAMES_FIXED_HASH,
};

struct sample_decoder {
	struct sample_profile *profile;
	struct sample_origin *origin;
	struct sample_feed feed;
	struct input *input;
	// If this is set, the cursor that the decoders get is its window, and not all of a section.
	struct section_stream *stream;
	struct name_list names;
	// The lengths of the first two arrays of an indexed name table.
	size_t nested_names, flat_names;
	bool spells_contexts;                   // some name starts with '[', so is a context
	VECTOR(struct sample_callers) contexts; // each ends with the function itself
	struct sample_frames frames;
	bool has_vtables;
	bool reads_only_summary;
	size_t function_count;
};

// The bytes left in the section, within the window or beyond it.
static inline uint64_t sample_decode_left(const struct sample_decoder *d, const struct cursor *in)
{
	return d->stream ? section_stream_left(d->stream) : cursor_left(in);
}

// Makes the window hold the next `len` bytes, or all that are left.
static inline struct pgokit_error *sample_decode_ahead(struct sample_decoder *d, struct cursor *in,
                                                       uint64_t len)
{
	return d->stream ? section_stream_need(d->stream, min_u64(len, sample_decode_left(d, in)))
	                 : NULL;
}

// Like cursor_leb(), but the inline fast path also covers two-byte numbers, because most counts and
// name indexes are that long.
static inline struct pgokit_error *sample_decode_number(struct cursor *in, uint64_t *out)
{
	if (cursor_left(in) < 2 || (in->next[0] & in->next[1]) >= 0x80)
		return cursor_long_leb(in, out);
	uint64_t more = in->next[0] >> 7; // Branch-free, since the length is unpredictable.
	*out = (in->next[0] & 0x7fU) | ((uint64_t)in->next[1] << 7 & -more);
	in->next += 1 + more;
	return NULL;
}

struct pgokit_error *sample_decode_summary(struct sample_decoder *d, struct cursor *in);
struct pgokit_error *sample_decode_names(struct sample_decoder *d, struct cursor *in,
                                         enum sample_name_encoding encoding);
// Like sample_decode_names(), but the caller has already read `len` and checked it against the
// bytes left.
struct pgokit_error *sample_decode_counted_names(struct sample_decoder *d, struct cursor *in,
                                                 enum sample_name_encoding encoding, size_t len);
// Appends the rest of the section, which is names or fixed hashes, to the profile's symbols.
struct pgokit_error *sample_decode_symbols(struct sample_decoder *d, struct cursor *in,
                                           enum sample_name_encoding encoding);

static inline struct pgokit_error *sample_decode_name(const struct sample_decoder *d,
                                                      struct cursor *in, const struct name **out)
{
	uint64_t index;
	struct pgokit_error *err = sample_decode_number(in, &index);

	if (err)
		return err;
	if (index >= d->names.len)
		return cursor_error(in, "name %" PRIu64 " is not in the table of %zu", index,
		                    d->names.len);
	*out = d->names.items[index];
	return NULL;
}

static inline struct pgokit_error *sample_decode_location(struct cursor *in,
                                                          struct sample_location *out)
{
	uint64_t line, discriminator;
	struct pgokit_error *err;

	if ((err = sample_decode_number(in, &line)) ||
	    (err = sample_decode_number(in, &discriminator)))
		return err;
	if (line > SAMPLE_MAX_LINE || discriminator > UINT32_MAX)
		return cursor_error(in, "line offset %" PRIu64 ".%" PRIu64 " is out of range", line,
		                    discriminator);
	*out = (struct sample_location){ (uint32_t)line, (uint32_t)discriminator };
	return NULL;
}

// Reads a LEB count, and fails unless that many items of at least `item_size` bytes fit.
static inline struct pgokit_error *sample_decode_count(struct cursor *in, size_t item_size,
                                                       size_t *out)
{
	uint64_t count;
	struct pgokit_error *err;

	if ((err = sample_decode_number(in, &count)) ||
	    (err = cursor_need_items(in, count, item_size)))
		return err;
	*out = (size_t)count;
	return NULL;
}

// Like sample_decode_count(), but the items may lie beyond the window.
struct pgokit_error *sample_decode_long_count(struct sample_decoder *d, struct cursor *in,
                                              size_t item_size, size_t *out);

// Reads the name or context of a top-level function into `out`. `out->callers` stays valid until
// the next call.
struct pgokit_error *sample_decode_identity(struct sample_decoder *d, struct cursor *in,
                                            struct sample_function *out);

// Tries to read the next function into the feed's batch, and on success moves `in` past it.
bool sample_outline_binary(struct sample_decoder *d, struct cursor *in);

// Reads functions to the end of the section.
struct pgokit_error *sample_decode_functions(struct sample_decoder *d, struct cursor *in);

// For these two readers, `in` must be positioned just after the version number. It is a window on
// the input, which for the compact format must be all of it.
struct pgokit_error *sample_read_binary(struct sample_decoder *d, struct cursor *in);
struct pgokit_error *sample_read_extbinary(struct sample_decoder *d, struct cursor *in);

// GCC

struct pgokit_error *sample_read_gcov(struct cursor *in, struct sample_profile *profile,
                                      struct sample_origin *origin);

// Returns a message that says why the whitespace in a line or a name is ambiguous in the text
// format, or NULL if it is not.
const char *sample_text_blank_fault(struct str text);
