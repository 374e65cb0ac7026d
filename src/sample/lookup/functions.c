// Copies the chosen functions into an excerpt, with their calling contexts and their metadata.
#include <inttypes.h>

#include "sample/binary_format.h"
#include "sample/lookup/excerpt.h"
#include "sample/read/readers.h"
#include "sample/read/section_stream.h"

struct copier {
	struct excerpt *excerpt;
	struct section_stream stream;
	struct buffer *out; // NULL while passing over something that is not chosen
};

// An entry of a table of offsets. The key is the index of a context or, without those, of a name.
struct place {
	uint64_t key, offset;
};

struct places {
	struct place *items;
	size_t len, capacity;
};

static void copier_close(struct copier *c)
{
	section_stream_close(&c->stream);
}

static struct pgokit_error *open_section(struct copier *c, const struct sample_section *section,
                                         const char *title)
{
	return section_stream_open(&c->stream, c->excerpt->lookup->input, section, title);
}

static struct pgokit_error *copy_number(struct copier *c, uint64_t *out)
{
	struct pgokit_error *err = section_stream_number(&c->stream, out);

	if (c->out)
		buffer_leb(c->out, *out);
	return err;
}

static struct pgokit_error *read_index(struct copier *c, const char *what, uint64_t count,
                                       uint64_t *out)
{
	struct pgokit_error *err = section_stream_number(&c->stream, out);

	if (err || *out < count)
		return err;
	return cursor_error(&c->stream.in, "%s %" PRIu64 " is not in the table of %" PRIu64, what,
	                    *out, count);
}

static struct pgokit_error *write_name(struct copier *c, uint64_t index)
{
	size_t new_index;

	if (!excerpt_use_name(c->excerpt, index, &new_index))
		return error_no_memory();
	buffer_leb(c->out, new_index);
	return NULL;
}

static struct pgokit_error *copy_name(struct copier *c)
{
	uint64_t index;
	struct pgokit_error *err = read_index(c, "name", c->excerpt->name_count, &index);

	return err || !c->out ? err : write_name(c, index);
}

static struct pgokit_error *read_location(struct copier *c, struct sample_location *out)
{
	struct pgokit_error *err = section_stream_need(&c->stream, 32);

	return err ? err : sample_decode_location(&c->stream.in, out);
}

static void write_location(struct copier *c, struct sample_location location)
{
	buffer_leb(c->out, location.line);
	buffer_leb(c->out, location.discriminator);
}

static struct pgokit_error *copy_location(struct copier *c)
{
	struct sample_location location = { 0 };
	struct pgokit_error *err = read_location(c, &location);

	if (c->out)
		write_location(c, location);
	return err;
}

static struct pgokit_error *read_key(struct copier *c, uint64_t *out)
{
	const struct excerpt *excerpt = c->excerpt;

	return excerpt->context_count ? read_index(c, "context", excerpt->context_count, out)
	                              : read_index(c, "name", excerpt->name_count, out);
}

static bool is_chosen(const struct excerpt *excerpt, uint64_t key)
{
	return excerpt->context_count ? table_has(&excerpt->new_context_indexes, key)
	                              : excerpt_is_chosen(excerpt, key);
}

// The key must be chosen.
static void write_key(struct copier *c, uint64_t key)
{
	const struct excerpt *excerpt = c->excerpt;
	size_t index = 0;

	table_get_index(excerpt->context_count ? &excerpt->new_context_indexes
	                                       : &excerpt->new_name_indexes,
	                key, &index);
	buffer_leb(c->out, index);
}

// Contexts

struct frame {
	uint64_t name;
	struct sample_location location;
};

struct frames {
	struct frame *items;
	size_t len, capacity;
};

static struct pgokit_error *copy_context(struct copier *c, uint64_t index, struct frames *frames)
{
	struct excerpt *excerpt = c->excerpt;
	struct table *chosen = &excerpt->new_context_indexes;
	bool is_wanted = false;
	struct pgokit_error *err;
	uint64_t len;

	if ((err = section_stream_number(&c->stream, &len)))
		return err;
	if (!len)
		return cursor_error(&c->stream.in, "a context has no frames");
	for (frames->len = 0; len; len--) {
		struct frame frame = { 0 };
		if ((err = read_index(c, "name", excerpt->name_count, &frame.name)) ||
		    (err = read_location(c, &frame.location)))
			return err;
		if (!VECTOR_PUSH(frames, frame))
			return error_no_memory();
		if (len == 1 || excerpt->choice->with_callees)
			is_wanted |= excerpt_is_chosen(excerpt, frame.name);
	}
	if (!is_wanted)
		return NULL;
	buffer_leb(c->out, frames->len);
	FOR_EACH(frame, frames) {
		if ((err = write_name(c, frame->name)))
			return err;
		write_location(c, frame->location);
	}
	return table_add_index(chosen, index, chosen->len) ? NULL : error_no_memory();
}

static struct pgokit_error *copy_contexts(struct excerpt *excerpt)
{
	AUTO(copier_close) struct copier c = { excerpt, .out = &excerpt->contexts };
	AUTO_FREE struct frames frames = { 0 };
	struct pgokit_error *err;

	if ((err = open_section(&c, &excerpt->lookup->contexts, "context table")) ||
	    (err = section_stream_number(&c.stream, &excerpt->context_count)))
		return err;
	for (uint64_t i = 0; i < excerpt->context_count; i++)
		if ((err = copy_context(&c, i, &frames)))
			return err;
	return section_stream_finish(&c.stream);
}

// Offsets

// An indexed table has a 32-bit offset for each name in one array of the name table.
static struct pgokit_error *read_indexed_place(struct copier *c, uint64_t key, struct place *out)
{
	struct pgokit_error *err = section_stream_need(&c->stream, sizeof(uint32_t));
	uint32_t offset = 0;

	if (!err)
		err = cursor_u32(&c->stream.in, &offset);
	*out = (struct place){ key, offset };
	return err;
}

static int compare_places(const void *a, const void *b)
{
	return COMPARE(((const struct place *)a)->offset, ((const struct place *)b)->offset);
}

// Lists the chosen functions of one section in file order, and adds the number of all to `*total`.
static struct pgokit_error *find_places(struct excerpt *excerpt,
                                        const struct sample_section *section, struct places *out,
                                        uint64_t *total)
{
	AUTO(copier_close) struct copier c = { .excerpt = excerpt };
	bool is_indexed = section->flags & OFFSETS_INDEXED, is_flat = section->flags & SECTION_FLAT;
	uint64_t first = is_flat ? excerpt->nested_count : 0;
	uint64_t count = is_flat ? excerpt->flat_count : excerpt->nested_count;
	struct pgokit_error *err;

	if (!section->size)
		return NULL;
	if ((err = open_section(&c, section, "function offsets")) ||
	    (!is_indexed && (err = section_stream_number(&c.stream, &count))))
		return err;
	for (uint64_t i = 0; i < count; i++) {
		struct place place;
		if (is_indexed)
			err = read_indexed_place(&c, first + i, &place);
		else if (!(err = read_key(&c, &place.key)))
			err = section_stream_number(&c.stream, &place.offset);
		if (err)
			return err;
		if (is_chosen(excerpt, place.key) && !VECTOR_PUSH(out, place))
			return error_no_memory();
	}
	*total += count;
	mem_sort(out->items, out->len, sizeof(*out->items), compare_places);
	return section_stream_finish(&c.stream);
}

// Functions

// Copies body lines or, if `has_counts` is false, vtable sites.
static struct pgokit_error *copy_lines(struct copier *c, bool has_counts)
{
	uint64_t lines, targets, count;
	struct pgokit_error *err = copy_number(c, &lines);

	for (; !err && lines; lines--) {
		if ((err = copy_location(c)) || (has_counts && (err = copy_number(c, &count))) ||
		    (err = copy_number(c, &targets)))
			return err;
		for (; targets; targets--)
			if ((err = copy_name(c)) || (err = copy_number(c, &count)))
				return err;
	}
	return err;
}

static struct pgokit_error *copy_body(struct copier *c, unsigned depth)
{
	uint64_t total, inlinees;
	struct pgokit_error *err;

	if (depth > SAMPLE_MAX_DEPTH)
		return cursor_error(&c->stream.in, SAMPLE_TOO_DEEP, SAMPLE_MAX_DEPTH);
	if ((err = copy_number(c, &total)) || (err = copy_lines(c, true)) ||
	    (err = copy_number(c, &inlinees)))
		return err;
	for (; inlinees; inlinees--)
		if ((err = copy_location(c)) || (err = copy_name(c)) ||
		    (err = copy_body(c, depth + 1)))
			return err;
	return c->excerpt->lookup->summary_section.flags & SUMMARY_VTABLES ? copy_lines(c, false)
	                                                                   : NULL;
}

static struct pgokit_error *copy_bodies(struct excerpt *excerpt,
                                        const struct sample_section *section,
                                        const struct places *places)
{
	AUTO(copier_close) struct copier c = { excerpt, .out = &excerpt->functions };
	struct pgokit_error *err;
	uint64_t head, key;

	if (!places->len)
		return NULL;
	if ((err = open_section(&c, section, "functions")))
		return err;
	FOR_EACH(place, places) {
		if ((err = section_stream_seek(&c.stream, place->offset)) ||
		    (err = copy_number(&c, &head)) || (err = read_key(&c, &key)))
			return err;
		if (key != place->key)
			return cursor_error(&c.stream.in,
			                    "the table of offsets has function %" PRIu64
			                    " here, but this is function %" PRIu64,
			                    place->key, key);
		write_key(&c, key);
		if ((err = copy_body(&c, 0)))
			return err;
	}
	return section_stream_skip_rest(&c.stream);
}

// Metadata

static struct pgokit_error *copy_function_metadata(struct copier *c, unsigned depth)
{
	uint64_t flags = c->excerpt->lookup->metadata.flags;
	uint64_t checksum, attributes = 0, inlinees = 0;
	struct pgokit_error *err;

	if (depth > SAMPLE_MAX_DEPTH)
		return cursor_error(&c->stream.in, SAMPLE_TOO_DEEP, SAMPLE_MAX_DEPTH);
	if (((flags & METADATA_CHECKSUMS) && (err = copy_number(c, &checksum))) ||
	    ((flags & METADATA_ATTRIBUTES) && (err = copy_number(c, &attributes))) ||
	    (c->excerpt->has_inlinee_metadata && (err = copy_number(c, &inlinees))))
		return err;
	if (attributes > UINT32_MAX)
		return cursor_error(&c->stream.in, "attributes %" PRIu64 " are out of range",
		                    attributes);
	for (; inlinees; inlinees--)
		if ((err = copy_location(c)) || (err = copy_name(c)) ||
		    (err = copy_function_metadata(c, depth + 1)))
			return err;
	return NULL;
}

static struct pgokit_error *try_metadata(struct excerpt *excerpt, bool has_inlinees)
{
	AUTO(copier_close) struct copier c = { .excerpt = excerpt };
	struct pgokit_error *err =
		open_section(&c, &excerpt->lookup->metadata, "function metadata");
	uint64_t key;

	excerpt->has_inlinee_metadata = has_inlinees;
	excerpt->metadata.len = 0;
	while (!err && section_stream_left(&c.stream) && !(err = read_key(&c, &key))) {
		if ((c.out = is_chosen(excerpt, key) ? &excerpt->metadata : NULL))
			write_key(&c, key);
		err = copy_function_metadata(&c, 0);
	}
	return err ? err : section_stream_finish(&c.stream);
}

// As in sample/read/extbinary.c, only a trial can tell whether the metadata of a split layout
// covers inlinees.
static struct pgokit_error *copy_metadata(struct excerpt *excerpt)
{
	const struct sample_lookup *lookup = excerpt->lookup;

	if (excerpt->context_count || lookup->contexts.type || lookup->part_count == 1)
		return try_metadata(excerpt, !excerpt->context_count && lookup->contexts.type);
	struct pgokit_error *err = try_metadata(excerpt, true);
	if (!err || err->code == ERROR_NO_MEMORY || err->code == ERROR_SYSTEM)
		return err;
	error_free(err);
	return try_metadata(excerpt, false);
}

struct pgokit_error *excerpt_copy_functions(struct excerpt *excerpt)
{
	const struct sample_lookup *lookup = excerpt->lookup;
	bool has_contexts = lookup->flags & SAMPLE_CONTEXTS;
	struct pgokit_error *err;
	uint64_t total = 0;

	if (has_contexts && lookup->contexts.size && (err = copy_contexts(excerpt)))
		return err;
	// An indexed table of offsets goes by name, so it cannot list contexts.
	if ((excerpt->needs_whole_file = has_contexts && (!excerpt->context_count ||
	                                                  (lookup->names.flags & NAMES_INDEXED))))
		return NULL;
	for (size_t part = 0; part < lookup->part_count; part++) {
		AUTO_FREE struct places places = { 0 };
		if ((err = find_places(excerpt, &lookup->offsets[part], &places, &total)) ||
		    (err = copy_bodies(excerpt, &lookup->functions[part], &places)))
			return err;
	}
	// A function that the offsets leave out would seem to have no samples.
	excerpt->needs_whole_file =
		total != (has_contexts ? excerpt->context_count : lookup->summary.functions);
	return copy_metadata(excerpt);
}
