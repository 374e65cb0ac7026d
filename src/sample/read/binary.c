// Reads the binary and compact formats. The extbinary reader shares these decoders.
#include <inttypes.h>

#include "sample/add.h"
#include "sample/read/readers.h"

// The smallest encoded size of each item, for checking a count against the bytes left.
enum {
	MIN_TARGET_SIZE = 2,
	MIN_LINE_SIZE = 3,
	MIN_SUMMARY_ENTRY_SIZE = 3,
	MIN_INLINEE_SIZE = 6,
};

enum {
	FUNCTIONS_PER_STRETCH = 64, // see feed.h
	MAX_RESERVED_INLINEES = 64,
};

struct pgokit_error *sample_decode_summary(struct sample_decoder *d, struct cursor *in)
{
	struct summary *summary = &d->origin->summary;
	struct pgokit_error *err;
	size_t len;

	if ((err = sample_decode_number(in, &summary->total)) ||
	    (err = sample_decode_number(in, &summary->max_count)) ||
	    (err = sample_decode_number(in, &summary->max_function_count)) ||
	    (err = sample_decode_number(in, &summary->blocks)) ||
	    (err = sample_decode_number(in, &summary->functions)) ||
	    (err = sample_decode_long_count(d, in, MIN_SUMMARY_ENTRY_SIZE, &len)))
		return err;
	summary->entries.len = 0;
	for (size_t i = 0; i < len; i++) {
		struct summary_entry entry;
		if ((err = sample_decode_ahead(d, in, 3 * (uint64_t)SAMPLE_MAX_NUMBER_SIZE)) ||
		    (err = sample_decode_number(in, &entry.cutoff)) ||
		    (err = sample_decode_number(in, &entry.min_count)) ||
		    (err = sample_decode_number(in, &entry.blocks)))
			return err;
		if (!VECTOR_PUSH(&summary->entries, entry))
			return error_no_memory();
	}
	d->origin->has_summary = true;
	return NULL;
}

struct pgokit_error *sample_decode_long_count(struct sample_decoder *d, struct cursor *in,
                                              size_t item_size, size_t *out)
{
	uint64_t count;
	struct pgokit_error *err;

	if ((err = sample_decode_ahead(d, in, SAMPLE_MAX_NUMBER_SIZE)) ||
	    (err = sample_decode_number(in, &count)))
		return err;
	uint64_t size = saturating_multiply(count, item_size), left = sample_decode_left(d, in);
	*out = (size_t)count;
	return size <= left ? NULL
	                    : error_truncated(in->path, in->section, cursor_offset(in), size, left);
}

static struct pgokit_error *decode_context(const struct sample_decoder *d, struct cursor *in,
                                           struct sample_function *out)
{
	uint64_t index;
	struct pgokit_error *err = sample_decode_number(in, &index);

	if (err)
		return err;
	if (index >= d->contexts.len)
		return cursor_error(in, "context %" PRIu64 " is not in the table of %zu", index,
		                    d->contexts.len);
	out->callers = d->contexts.items[index];
	out->name = out->callers.items[--out->callers.len].name;
	return NULL;
}

struct pgokit_error *sample_decode_identity(struct sample_decoder *d, struct cursor *in,
                                            struct sample_function *out)
{
	struct sample_profile *profile = d->profile;
	const struct name *name;
	struct pgokit_error *err;

	if (d->contexts.len && (profile->flags & SAMPLE_CONTEXTS))
		return decode_context(d, in, out);
	if ((err = sample_decode_name(d, in, &name)))
		return err;
	out->name = name;
	out->callers = SAMPLE_NO_CALLERS;
	if (!d->spells_contexts || name->text[0] != '[')
		return NULL;
	// LLVM 12 and 13 store each context in the name table, as a string like "[main:3 @ f]".
	profile->flags |= SAMPLE_CONTEXTS;
	if ((err = sample_parse_context(profile, name_str(name), &d->frames, out)))
		return err;
	return out->name ? NULL
	                 : cursor_error(in, "malformed context %.*s", STR_ARGS(name_str(name)));
}

static inline struct pgokit_error *decode_targets(struct sample_decoder *d, struct cursor *in,
                                                  struct sample_targets *out)
{
	struct pgokit_error *err;
	size_t len;

	if ((err = sample_decode_count(in, MIN_TARGET_SIZE, &len)))
		return err;
	if (!SAMPLE_RESERVE(d->profile, out, len))
		return error_no_memory();
	out->len = (uint32_t)len;
	FOR_EACH(target, out) {
		if ((err = sample_decode_name(d, in, &target->name)) ||
		    (err = sample_decode_number(in, &target->count)))
			return err;
		__builtin_prefetch(target->name); // sample_normalize() sorts by its hash.
	}
	return NULL;
}

// Reads body lines or, if `has_counts` is false, vtable sites. A vtable site has no count of its
// own, and is dropped if it has no types.
static struct pgokit_error *decode_lines(struct sample_decoder *d, struct cursor *in,
                                         bool has_counts, struct sample_lines *out)
{
	struct pgokit_error *err;
	size_t len;

	if ((err = sample_decode_count(in, MIN_LINE_SIZE, &len)))
		return err;
	if (!SAMPLE_RESERVE(d->profile, out, len))
		return error_no_memory();
	for (size_t i = 0; i < len; i++) {
		struct sample_line *line = &out->items[out->len];
		*line = (struct sample_line){ 0 };
		if ((err = sample_decode_location(in, &line->location)) ||
		    (has_counts && (err = sample_decode_number(in, &line->count))) ||
		    (err = decode_targets(d, in, &line->targets)))
			return err;
		out->len += has_counts || line->targets.len;
	}
	return NULL;
}

static struct pgokit_error *decode_body(struct sample_decoder *d, struct cursor *in,
                                        struct sample_function *function, unsigned depth)
{
	struct sample_inlinees *inlinees = &function->inlinees;
	struct pgokit_error *err;
	size_t len;

	if (depth > SAMPLE_MAX_DEPTH)
		return cursor_error(in, SAMPLE_TOO_DEEP, SAMPLE_MAX_DEPTH);
	if ((err = sample_decode_number(in, &function->total)) ||
	    (err = decode_lines(d, in, true, &function->lines)) ||
	    (err = sample_decode_count(in, MIN_INLINEE_SIZE, &len)))
		return err;
	for (size_t i = 0; i < len; i++) {
		struct sample_inlinee inlinee;
		const struct name *name;
		if ((err = sample_decode_location(in, &inlinee.location)) ||
		    (err = sample_decode_name(d, in, &name)))
			return err;
		// `len` was checked against the bytes left, but every level of nesting can claim
		// the same bytes. So only a bounded number of inlinees is reserved in advance.
		if (!SAMPLE_RESERVE(d->profile, inlinees,
		                    max_u64(i + 1, min_u64(len, MAX_RESERVED_INLINEES))) ||
		    !(inlinee.function = sample_new_function(d->profile, name)))
			return error_no_memory();
		inlinees->items[inlinees->len++] = inlinee;
		if ((err = decode_body(d, in, inlinee.function, depth + 1)))
			return err;
	}
	if (d->has_vtables && (err = decode_lines(d, in, false, &function->vtables)))
		return err;
	return sample_normalize(d->profile, function) ? NULL : error_no_memory();
}

static struct pgokit_error *decode_function(struct sample_decoder *d, struct cursor *in)
{
	struct sample_function function = { 0 };
	struct pgokit_error *err;

	if ((err = sample_decode_number(in, &function.head)) ||
	    (err = sample_decode_identity(d, in, &function)))
		return err;
	__builtin_prefetch(function.name);
	if ((err = decode_body(d, in, &function, 0)))
		return err;
	return sample_adopt(d->profile, &function) ? NULL : error_no_memory();
}

// Nothing says how long a function is, so an error counts only once the window reaches the end of
// the section.
static struct pgokit_error *take_function(struct sample_decoder *d, struct cursor *in)
{
	while (!sample_outline_binary(d, in)) {
		struct cursor start = *in;
		struct pgokit_error *err = decode_function(d, in);
		if (!err || err->code == ERROR_NO_MEMORY ||
		    cursor_left(in) == sample_decode_left(d, in))
			return err;
		error_free(err);
		*in = start;
		if ((err = sample_decode_ahead(d, in, 2 * (uint64_t)cursor_left(in) + 1)))
			return err;
	}
	return NULL;
}

struct pgokit_error *sample_decode_functions(struct sample_decoder *d, struct cursor *in)
{
	struct pgokit_error *err = NULL;

	while (!err && sample_decode_left(d, in)) {
		sample_feed_enter(&d->feed);
		for (size_t i = 0; !err && sample_decode_left(d, in) && i < FUNCTIONS_PER_STRETCH;
		     i++) {
			err = take_function(d, in);
			d->function_count++;
		}
		err = sample_feed_leave(&d->feed, err);
	}
	return err;
}

// A compact file ends with a function offset table, which is read only to detect truncation.
static struct pgokit_error *read_compact_functions(struct sample_decoder *d, struct cursor *in)
{
	struct cursor functions;
	struct pgokit_error *err;
	const struct name *name;
	uint64_t offset;
	size_t len;

	if ((err = cursor_u64(in, &offset)))
		return err;
	if (offset < cursor_offset(in))
		return cursor_error(in, "the table of offsets overlaps the header");
	if ((err = cursor_slice(in, offset - cursor_offset(in), &functions)) ||
	    (err = sample_decode_functions(d, &functions)))
		return err;
	in->section = "function offsets";
	if ((err = sample_decode_count(in, 2, &len)))
		return err;
	while (len--)
		if ((err = sample_decode_name(d, in, &name)) ||
		    (err = sample_decode_number(in, &offset)))
			return err;
	return NULL;
}

static struct pgokit_error *read_parts(struct sample_decoder *d, struct cursor *in)
{
	bool is_compact = d->origin->format == SAMPLE_FORMAT_COMPACT;
	struct pgokit_error *err;

	in->section = "summary";
	if ((err = sample_decode_summary(d, in)))
		return err;
	in->section = "name table";
	if ((err = sample_decode_names(d, in,
	                               is_compact ? SAMPLE_NAMES_LEB_HASH : SAMPLE_NAMES_TEXT)))
		return err;
	in->section = "functions";
	if (is_compact)
		return read_compact_functions(d, in);
	if ((err = sample_decode_functions(d, in)))
		return err;
	// Only the summary's function count reveals a file that was cut between two functions.
	if (d->function_count < d->origin->summary.functions)
		return error_new(ERROR_TRUNCATED,
		                 "%s: truncated: expected %" PRIu64 " functions, found %zu",
		                 in->path, d->origin->summary.functions, d->function_count);
	return NULL;
}

struct pgokit_error *sample_read_binary(struct sample_decoder *d, struct cursor *in)
{
	AUTO(section_stream_close) struct section_stream stream = { 0 };
	const struct sample_section rest = { .offset = cursor_offset(in),
		                             .size = d->input->size - cursor_offset(in) };
	struct pgokit_error *err;

	if (d->origin->format == SAMPLE_FORMAT_COMPACT)
		return read_parts(d, in);
	if ((err = section_stream_open(&stream, d->input, &rest, in->section)))
		return err;
	d->stream = &stream;
	err = read_parts(d, &stream.in);
	d->stream = NULL;
	return err;
}
