#include "sample/lookup/lookup.h"

#include "sample/binary_format.h"
#include "sample/lookup/excerpt.h"

// A flag that is not listed here may stand for another layout.
static uint64_t followed_flags(uint64_t type)
{
	static const uint64_t by_type[] = {
		[SECTION_SUMMARY] = SUMMARY_PARTIAL | SUMMARY_CONTEXTS | SUMMARY_FS_DISCRIMINATORS |
		                    SUMMARY_PREINLINED | SUMMARY_VTABLES,
		[SECTION_NAMES] =
			NAMES_MD5 | NAMES_FIXED_MD5 | NAMES_UNIQUE_SUFFIXES | NAMES_INDEXED,
		[SECTION_SYMBOLS] = SYMBOLS_MD5,
		[SECTION_OFFSETS] = OFFSETS_ORDERED | OFFSETS_INDEXED,
		[SECTION_METADATA] = METADATA_CHECKSUMS | METADATA_ATTRIBUTES,
	};

	return SECTION_COMPRESSED | SECTION_FLAT | (type < ARRAY_LEN(by_type) ? by_type[type] : 0);
}

// Returns the member for the next entry of the section table, or NULL if it is out of the usual
// order: the tables, then each section of functions after its offsets, then the metadata.
static struct sample_section *place_of(struct sample_lookup *lookup, uint64_t type)
{
	size_t part = lookup->part_count;
	bool takes_functions = part < SAMPLE_LOOKUP_MAX_PARTS && !lookup->metadata.type;

	switch (type) {
	case SECTION_SUMMARY:
		return &lookup->summary_section;
	case SECTION_NAMES:
		return lookup->summary_section.size ? &lookup->names : NULL;
	case SECTION_CONTEXTS:
		return lookup->names.size && !lookup->offsets[0].type ? &lookup->contexts : NULL;
	case SECTION_OFFSETS:
		return lookup->names.size && takes_functions ? &lookup->offsets[part] : NULL;
	case SECTION_FUNCTIONS:
		return takes_functions && lookup->offsets[part].type
		               ? &lookup->functions[lookup->part_count++]
		               : NULL;
	case SECTION_SYMBOLS:
		return &lookup->symbols;
	case SECTION_METADATA:
		return &lookup->metadata;
	default:
		return NULL;
	}
}

static struct pgokit_error *read_header(struct sample_lookup *lookup)
{
	struct input *input = lookup->input;
	struct cursor in = cursor_new(buffer_contents(&input->head), input->path, "section table");
	struct pgokit_error *err;
	uint64_t magic, count, words[4];

	if ((err = cursor_leb(&in, &magic)) || (err = cursor_leb(&in, &lookup->version)) ||
	    (err = cursor_u64(&in, &count)))
		return err;
	if (magic != (SAMPLE_MAGIC | SAMPLE_MAGIC_EXTBINARY))
		return cursor_error(&in, "only an extbinary file has one");
	for (; count; count--) {
		if ((err = cursor_u64s(&in, words, ARRAY_LEN(words))))
			return err;
		const struct sample_section section = { words[0], words[1], words[2], words[3] };
		struct sample_section *place = place_of(lookup, section.type);
		if (!place || place->type || (section.flags & ~followed_flags(section.type)) ||
		    saturating_add(section.offset, section.size) > input->size)
			return cursor_error(&in, "a look-up cannot follow this section");
		*place = section;
	}
	return lookup->part_count ? NULL : cursor_error(&in, "there is no section of functions");
}

// The reader learns of pseudo-probes from metadata, and an excerpt may have none.
static struct pgokit_error *read_excerpt(const struct excerpt *excerpt,
                                         struct sample_profile *profile,
                                         struct sample_origin *origin)
{
	const struct sample_lookup *lookup = excerpt->lookup;
	AUTO(buffer_free) struct buffer file = { 0 };
	struct pgokit_error *err = excerpt_write(excerpt, &file);

	if (err ||
	    (err = sample_read(buffer_contents(&file), lookup->input->path, profile, origin)))
		return err;
	if (lookup->metadata.size && (lookup->metadata.flags & METADATA_CHECKSUMS))
		profile->flags |= SAMPLE_PROBES;
	return NULL;
}

struct pgokit_error *sample_lookup_open(struct input *input, struct sample_lookup *out)
{
	AUTO(name_pool_free) struct name_pool names = NAME_POOL_INIT;
	AUTO(sample_profile_free) struct sample_profile empty = { .names = &names };
	AUTO(sample_origin_free) struct sample_origin origin = { 0 };
	AUTO(excerpt_free) struct excerpt excerpt = { .lookup = out };
	struct pgokit_error *err;

	*out = (struct sample_lookup){ .input = input };
	if ((err = read_header(out)) || (err = excerpt_copy_summary(&excerpt)) ||
	    (err = read_excerpt(&excerpt, &empty, &origin)))
		return err;
	out->flags = empty.flags;
	out->summary = origin.summary;
	origin.summary = (struct summary){ 0 };
	return NULL;
}

struct pgokit_error *sample_lookup_read(const struct sample_lookup *lookup,
                                        const struct sample_choice *choice,
                                        struct sample_profile *profile,
                                        struct sample_mentions *mentions)
{
	AUTO(excerpt_free) struct excerpt excerpt = { .lookup = lookup, .choice = choice };
	struct pgokit_error *err;
	struct str bytes;

	if ((err = excerpt_copy_summary(&excerpt)) || (err = excerpt_choose_names(&excerpt)) ||
	    (!excerpt.needs_whole_file && (err = excerpt_copy_functions(&excerpt))))
		return err;
	if (excerpt.needs_whole_file)
		return (err = input_contents(lookup->input, &bytes))
		               ? err
		               : sample_read(bytes, lookup->input->path, profile, NULL);
	if ((err = excerpt_fetch_names(&excerpt)) ||
	    (choice->with_symbols && (err = excerpt_copy_symbols(&excerpt))) ||
	    (err = read_excerpt(&excerpt, profile, NULL)) || !mentions)
		return err;
	mentions->has_unique_suffixes = excerpt.has_unique_suffixes;
	for (size_t i = 0; i < excerpt.chosen_count; i++) {
		const struct excerpt_name *chosen = &excerpt.names.items[i];
		const struct name *name = chosen->text.data
		                                  ? sample_name(profile, chosen->text)
		                                  : sample_name_from_hash(profile, chosen->hash);
		if (!name || !VECTOR_PUSH(&mentions->names, name))
			return error_no_memory();
	}
	return NULL;
}

void sample_lookup_close(struct sample_lookup *lookup)
{
	summary_free(&lookup->summary);
	*lookup = (struct sample_lookup){ 0 };
}
