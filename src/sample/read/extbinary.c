// Reads the extbinary format. The file starts with a section header table, and the sections must be
// read in the order of that table.
#include <inttypes.h>

#include "format/deflate.h"
#include "sample/binary_format.h"
#include "sample/read/readers.h"

enum {
	SECTION_ENTRY_SIZE = 4 * sizeof(uint64_t),
	MIN_FRAME_SIZE = 3,
	LARGE_COMPRESSED_SIZE = 1 << 20,
};

static size_t count_sections(const struct sample_decoder *d, enum sample_section_type type)
{
	size_t count = 0;

	FOR_EACH(section, &d->origin->sections)
		count += section->type == type;
	return count;
}

static struct pgokit_error *read_summary(struct sample_decoder *d, struct cursor *in,
                                         uint64_t flags)
{
	d->profile->flags |= (flags & SUMMARY_PARTIAL ? SAMPLE_PARTIAL : 0U) |
	                     (flags & SUMMARY_CONTEXTS ? SAMPLE_CONTEXTS : 0U) |
	                     (flags & SUMMARY_FS_DISCRIMINATORS ? SAMPLE_FS_DISCRIMINATORS : 0U) |
	                     (flags & SUMMARY_PREINLINED ? SAMPLE_PREINLINED : 0U);
	d->has_vtables = flags & SUMMARY_VTABLES;
	return sample_decode_summary(d, in);
}

// An indexed name table starts with three counts, followed by three arrays of hashes: the top-level
// functions, the flat functions of a split layout, and all other names. Each array is a search tree
// in breadth-first (Eytzinger) order. Name indexes run through all three arrays, so this reader can
// ignore that order.
static struct pgokit_error *read_indexed_names(struct sample_decoder *d, struct cursor *in)
{
	struct pgokit_error *err;
	size_t others;

	if ((err = sample_decode_ahead(d, in, UINT64_MAX)) ||
	    (err = sample_decode_count(in, sizeof(uint64_t), &d->nested_names)) ||
	    (err = sample_decode_count(in, sizeof(uint64_t), &d->flat_names)) ||
	    (err = sample_decode_count(in, sizeof(uint64_t), &others)))
		return err;
	size_t len = d->nested_names + d->flat_names + others;
	if ((err = cursor_need_items(in, len, sizeof(uint64_t))))
		return err;
	return sample_decode_counted_names(d, in, SAMPLE_NAMES_FIXED_HASH, len);
}

static struct pgokit_error *read_names(struct sample_decoder *d, struct cursor *in, uint64_t flags)
{
	if ((flags & NAMES_INDEXED) && !(flags & NAMES_MD5))
		return cursor_error(in, "the table is marked as indexed, but not as MD5");
	if (!(flags & (NAMES_MD5 | NAMES_FIXED_MD5)))
		return sample_decode_names(d, in, SAMPLE_NAMES_TEXT);
	if (flags & NAMES_UNIQUE_SUFFIXES)
		d->profile->flags |= SAMPLE_UNIQUE_SUFFIXES;
	if (flags & NAMES_INDEXED)
		return read_indexed_names(d, in);
	return sample_decode_names(
		d, in, flags & NAMES_FIXED_MD5 ? SAMPLE_NAMES_FIXED_HASH : SAMPLE_NAMES_LEB_HASH);
}

static struct pgokit_error *read_symbols(struct sample_decoder *d, struct cursor *in,
                                         uint64_t flags)
{
	return sample_decode_symbols(
		d, in, flags & SYMBOLS_MD5 ? SAMPLE_NAMES_FIXED_HASH : SAMPLE_NAMES_TEXT);
}

static struct pgokit_error *read_contexts(struct sample_decoder *d, struct cursor *in,
                                          uint64_t flags)
{
	struct pgokit_error *err;
	size_t count, len;

	(void)flags;
	if ((err = sample_decode_count(in, 1 + MIN_FRAME_SIZE, &count)))
		return err;
	// Passing functions on would reset the arena, where the table is stored.
	if (count)
		sample_feed_hold(&d->feed);
	while (count--) {
		if ((err = sample_decode_count(in, MIN_FRAME_SIZE, &len)))
			return err;
		if (!len)
			return cursor_error(in, "a context has no frames");
		struct sample_frame *frames = arena_array(&d->profile->arena, len, sizeof(*frames));
		if (!frames || !VECTOR_PUSH(&d->contexts, (struct sample_callers){ frames, len }))
			return error_no_memory();
		for (size_t i = 0; i < len; i++)
			if ((err = sample_decode_name(d, in, &frames[i].name)) ||
			    (err = sample_decode_location(in, &frames[i].location)))
				return err;
	}
	return NULL;
}

static struct pgokit_error *read_functions(struct sample_decoder *d, struct cursor *in,
                                           uint64_t flags)
{
	(void)flags;
	// LLVM's split layout omits the context table, although the functions refer to it. Their
	// context indexes would then be misread as name indexes.
	if ((d->profile->flags & SAMPLE_CONTEXTS) && !d->contexts.len && !d->spells_contexts &&
	    count_sections(d, SECTION_FUNCTIONS) > 1)
		return cursor_error(in, "the table of calling contexts is missing; llvm-profdata "
		                        "loses it with --split-layout");
	return sample_decode_functions(d, in);
}

struct metadata_reader {
	struct sample_decoder *decoder;
	uint64_t flags;
	bool has_inlinees, is_trial; // a trial parses the section, but stores nothing
};

// `function` is NULL if the file has metadata but no samples for it.
static struct pgokit_error *read_function_metadata(const struct metadata_reader *m,
                                                   struct cursor *in,
                                                   struct sample_function *function, unsigned depth)
{
	uint64_t checksum = 0, attributes = 0;
	struct pgokit_error *err;
	size_t len = 0;

	if (depth > SAMPLE_MAX_DEPTH)
		return cursor_error(in, SAMPLE_TOO_DEEP, SAMPLE_MAX_DEPTH);
	if (((m->flags & METADATA_CHECKSUMS) && (err = cursor_leb(in, &checksum))) ||
	    ((m->flags & METADATA_ATTRIBUTES) && (err = cursor_leb(in, &attributes))) ||
	    (m->has_inlinees && (err = sample_decode_count(in, MIN_FRAME_SIZE, &len))))
		return err;
	if (attributes > UINT32_MAX)
		return cursor_error(in, "attributes %" PRIu64 " are out of range", attributes);
	if (function && !m->is_trial) {
		function->checksum = checksum;
		function->attributes = (uint32_t)attributes;
	}
	while (len--) {
		struct sample_location location;
		const struct name *name;
		if ((err = sample_decode_location(in, &location)) ||
		    (err = sample_decode_name(m->decoder, in, &name)))
			return err;
		struct sample_function *callee =
			function ? sample_find_inlinee(function, location, name->hash) : NULL;
		if ((err = read_function_metadata(m, in, callee, depth + 1)))
			return err;
	}
	return NULL;
}

static struct pgokit_error *read_all_metadata(const struct metadata_reader *m, struct cursor *in)
{
	struct pgokit_error *err = NULL;

	while (!err && cursor_left(in)) {
		struct sample_function key;
		if ((err = sample_decode_identity(m->decoder, in, &key)))
			break;
		struct sample_function *function =
			sample_find_function(m->decoder->profile, key.name->hash, key.callers);
		err = read_function_metadata(m, in, function, 0);
	}
	return err;
}

// No flag says whether the metadata covers inlinees. LLVM 14 added both that and the context table,
// so the table's presence is the sign. LLVM's split layout never has the table, so in that case
// only a trial parse can tell.
static bool metadata_has_inlinees(struct sample_decoder *d, struct cursor in, uint64_t flags)
{
	if (d->profile->flags & SAMPLE_CONTEXTS)
		return false;
	if (count_sections(d, SECTION_CONTEXTS))
		return true;
	if (count_sections(d, SECTION_FUNCTIONS) < 2)
		return false;
	struct pgokit_error *err =
		read_all_metadata(&(struct metadata_reader){ d, flags, true, true }, &in);
	bool fits = !err;
	error_free(err);
	return fits;
}

static struct pgokit_error *read_metadata(struct sample_decoder *d, struct cursor *in,
                                          uint64_t flags)
{
	struct metadata_reader m = { d, flags, metadata_has_inlinees(d, *in, flags), false };

	if (flags & METADATA_CHECKSUMS)
		d->profile->flags |= SAMPLE_PROBES;
	return read_all_metadata(&m, in);
}

// Compilers use the function offset table to load only the functions that they need. This reader
// loads all functions, so it only checks that the table parses.
static struct pgokit_error *read_offsets(struct sample_decoder *d, struct cursor *in,
                                         uint64_t flags)
{
	struct sample_function key;
	struct pgokit_error *err;
	uint64_t offset;
	size_t len;

	// An indexed table has a 32-bit offset for each name in one array of the name table.
	if (flags & OFFSETS_INDEXED) {
		len = flags & SECTION_FLAT ? d->flat_names : d->nested_names;
		return (err = sample_decode_ahead(d, in, UINT64_MAX))
		               ? err
		               : cursor_skip(in, len * sizeof(uint32_t));
	}
	if ((err = sample_decode_long_count(d, in, 2, &len)))
		return err;
	while (len--)
		if ((err = sample_decode_ahead(d, in, 2 * (uint64_t)SAMPLE_MAX_NUMBER_SIZE)) ||
		    (err = sample_decode_identity(d, in, &key)) || (err = cursor_leb(in, &offset)))
			return err;
	return NULL;
}

static const struct section_reader {
	enum sample_section_type type;
	const char *name, *inflated_name;
	uint64_t known_flags;
	// How many such sections a file may have. Sections may overlap, so this also bounds how
	// often the same bytes are decoded.
	size_t max_count;
	enum {
		WHOLE,
		WINDOW
	} view; // what `read` needs to see of the section
	struct pgokit_error *(*read)(struct sample_decoder *d, struct cursor *in, uint64_t flags);
} section_readers[] = {
#define NAMED(name) name, name ", once inflated,"
	{ SECTION_SUMMARY, NAMED("summary"),
	  SUMMARY_PARTIAL | SUMMARY_CONTEXTS | SUMMARY_FS_DISCRIMINATORS | SUMMARY_PREINLINED |
	          SUMMARY_VTABLES,
	  1, WHOLE, read_summary },
	{ SECTION_NAMES, NAMED("name table"),
	  NAMES_MD5 | NAMES_FIXED_MD5 | NAMES_UNIQUE_SUFFIXES | NAMES_INDEXED, 1, WINDOW,
	  read_names },
	{ SECTION_SYMBOLS, NAMED("symbol list"), SYMBOLS_MD5, 1, WINDOW, read_symbols },
	{ SECTION_OFFSETS, NAMED("function offsets"), OFFSETS_ORDERED | OFFSETS_INDEXED, 2, WINDOW,
	  read_offsets },
	{ SECTION_METADATA, NAMED("function metadata"), METADATA_CHECKSUMS | METADATA_ATTRIBUTES, 1,
	  WHOLE, read_metadata },
	{ SECTION_CONTEXTS, NAMED("context table"), 0, 1, WHOLE, read_contexts },
	{ SECTION_FUNCTIONS, NAMED("functions"), 0, 2, WINDOW, read_functions },
#undef NAMED
};

static struct pgokit_error *check_extent(const struct input *input,
                                         const struct sample_section *section, const char *name)
{
	if (section->offset > input->size)
		return error_truncated_before(input->path, name, section->offset, input->size);
	if (section->size > input->size - section->offset)
		return error_truncated(input->path, name, section->offset, section->size,
		                       input->size - section->offset);
	return NULL;
}

// Points `*in` at all of a section, which is inflated into `plain` if need be.
static struct pgokit_error *load_section(struct input *input, const struct section_reader *reader,
                                         const struct sample_section *section, struct buffer *plain,
                                         struct cursor *in)
{
	uint64_t plain_size, packed_size;
	struct pgokit_error *err;

	*in = cursor_new(str_from(""), input->path, reader->name);
	if ((err = input_window(input, section->offset, section->size,
	                        section->offset + section->size, in)) ||
	    !(section->flags & SECTION_COMPRESSED) || (err = cursor_leb(in, &plain_size)) ||
	    (err = cursor_leb(in, &packed_size)) ||
	    (err = deflate_read(in, packed_size, plain_size, plain)))
		return err;
	*in = cursor_new(buffer_contents(plain), in->path, reader->inflated_name);
	return NULL;
}

static struct pgokit_error *read_whole(struct sample_decoder *d,
                                       const struct section_reader *reader,
                                       const struct sample_section *section)
{
	AUTO(buffer_free) struct buffer plain = { 0 };
	struct pgokit_error *err;
	struct cursor in;

	if ((err = load_section(d->input, reader, section, &plain, &in)) ||
	    (err = reader->read(d, &in, section->flags)))
		return err;
	return cursor_left(&in) ? cursor_error(&in, "%zu bytes are left over", cursor_left(&in))
	                        : NULL;
}

static struct pgokit_error *read_through_window(struct sample_decoder *d,
                                                const struct section_reader *reader,
                                                const struct sample_section *section)
{
	AUTO(section_stream_close) struct section_stream stream = { 0 };
	AUTO(buffer_free) struct buffer plain = { 0 };
	struct pgokit_error *err = section_stream_open(&stream, d->input, section, reader->name);
	struct cursor unused;

	if (err) { // A stream is stricter: it allows no bytes after the compressed data.
		error_free(err);
		return read_whole(d, reader, section);
	}
	d->stream = &stream;
	if (!(err = reader->read(d, &stream.in, section->flags)))
		err = section_stream_finish(&stream);
	d->stream = NULL;
	if (!err || !(section->flags & SECTION_COMPRESSED))
		return err;
	// Damaged compressed data can inflate to nonsense before zlib notices. Report the cause.
	struct pgokit_error *cause = load_section(d->input, reader, section, &plain, &unused);
	error_free(cause ? err : NULL);
	return cause ? cause : err;
}

static struct pgokit_error *read_section(struct sample_decoder *d,
                                         const struct sample_section *section)
{
	const struct section_reader *reader = NULL;
	struct pgokit_error *err;

	for (size_t i = 0; i < ARRAY_LEN(section_readers); i++)
		if (section_readers[i].type == section->type)
			reader = &section_readers[i];
	if ((err = check_extent(d->input, section, reader ? reader->name : "unknown section")) ||
	    !section->size)
		return err;
	if (!reader) {
		d->origin->unknown_sections++;
		return NULL;
	}
	// Refuse unknown flags: LLVM marks a new section layout with a flag, not with a new
	// version.
	uint64_t unknown =
		section->flags & ~(reader->known_flags | SECTION_COMPRESSED | SECTION_FLAT);
	if (unknown)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: %s: unknown section flags %#" PRIx64
		                 ", which may stand for a layout that pgokit does not read",
		                 d->input->path, reader->name, unknown);
	if (d->reads_only_summary && section->type != SECTION_SUMMARY)
		return NULL;
	// Inflating piece by piece is slower. It pays only where each thread of a merge would
	// otherwise hold a large section.
	if (reader->view == WHOLE ||
	    ((section->flags & SECTION_COMPRESSED) &&
	     (!d->feed.outlet.merger || section->size < LARGE_COMPRESSED_SIZE)))
		return read_whole(d, reader, section);
	return read_through_window(d, reader, section);
}

static struct pgokit_error *read_table(struct sample_decoder *d, struct cursor *in)
{
	struct pgokit_error *err;
	size_t len;

	in->section = "section table";
	// A table that exceeds the first window is damaged or absurd.
	struct cursor trial = *in;
	if ((err = cursor_count(&trial, SECTION_ENTRY_SIZE, &len))) {
		error_free(err);
		err = input_slide(d->input, UINT64_MAX, d->input->size, in);
	}
	if (err || (err = cursor_count(in, SECTION_ENTRY_SIZE, &len)))
		return err;
	while (len--) {
		uint64_t words[4];
		if ((err = cursor_u64s(in, words, ARRAY_LEN(words))))
			return err;
		if (!VECTOR_PUSH(&d->origin->sections,
		                 (struct sample_section){ words[0], words[1], words[2], words[3] }))
			return error_no_memory();
	}
	for (size_t i = 0; i < ARRAY_LEN(section_readers); i++)
		if (count_sections(d, section_readers[i].type) > section_readers[i].max_count)
			return cursor_error(in, "too many sections of %s", section_readers[i].name);
	if (!count_sections(d, SECTION_FUNCTIONS))
		return cursor_error(in, "there is no section of functions");
	return NULL;
}

struct pgokit_error *sample_read_extbinary(struct sample_decoder *d, struct cursor *in)
{
	struct pgokit_error *err = read_table(d, in);

	// A function is incomplete until its metadata is read, so it cannot go to the outlet early.
	FOR_EACH(section, &d->origin->sections)
		if (section->type == SECTION_METADATA && section->size)
			sample_feed_hold(&d->feed);
	FOR_EACH(section, &d->origin->sections)
		if (!err)
			err = read_section(d, section);
	return err;
}
