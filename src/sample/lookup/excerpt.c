#include "sample/lookup/excerpt.h"

#include "sample/binary_format.h"
#include "sample/read/section_stream.h"

struct pgokit_error *excerpt_copy_summary(struct excerpt *excerpt)
{
	const struct sample_lookup *lookup = excerpt->lookup;
	AUTO(section_stream_close) struct section_stream stream = { 0 };
	struct pgokit_error *err;
	struct str bytes;

	if ((err = section_stream_open(&stream, lookup->input, &lookup->summary_section,
	                               "summary")) ||
	    (err = section_stream_need(&stream, section_stream_left(&stream))) ||
	    (err = cursor_bytes(&stream.in, section_stream_left(&stream), &bytes)))
		return err;
	buffer_str(&excerpt->summary, bytes);
	return section_stream_finish(&stream);
}

// Returns the flags of the section.
static uint64_t write_names(const struct excerpt *excerpt, struct buffer *out)
{
	uint64_t flags = excerpt->lookup->names.flags;

	buffer_leb(out, excerpt->names.len);
	FOR_EACH(name, &excerpt->names) {
		if (name->text.data) {
			buffer_str(out, name->text);
			buffer_char(out, '\0');
		} else {
			buffer_u64(out, name->hash);
		}
	}
	return (flags & NAMES_UNIQUE_SUFFIXES) |
	       (flags & (NAMES_MD5 | NAMES_FIXED_MD5) ? NAMES_MD5 | NAMES_FIXED_MD5 : 0);
}

struct pgokit_error *excerpt_write(const struct excerpt *excerpt, struct buffer *out)
{
	const struct sample_lookup *lookup = excerpt->lookup;
	AUTO(buffer_free) struct buffer names = { 0 }, contexts = { 0 };
	const struct {
		uint64_t type, flags;
		const struct buffer *bytes;
	} sections[] = {
		{ SECTION_SUMMARY, lookup->summary_section.flags, &excerpt->summary },
		{ SECTION_NAMES, write_names(excerpt, &names), &names },
		// The presence of this section is what says that metadata covers inlinees.
		{ excerpt->context_count || excerpt->has_inlinee_metadata ? SECTION_CONTEXTS
		                                                          : SECTION_INVALID,
		  0, &contexts },
		{ SECTION_FUNCTIONS, 0, &excerpt->functions },
		{ SECTION_SYMBOLS, lookup->symbols.flags, &excerpt->symbols },
		{ SECTION_METADATA, lookup->metadata.flags, &excerpt->metadata },
	};

	if (excerpt->context_count) {
		buffer_leb(&contexts, excerpt->new_context_indexes.len);
		buffer_str(&contexts, buffer_contents(&excerpt->contexts));
	}
	buffer_leb(out, SAMPLE_MAGIC | SAMPLE_MAGIC_EXTBINARY);
	buffer_leb(out, lookup->version);
	buffer_u64(out, ARRAY_LEN(sections));
	size_t offset = out->len + ARRAY_LEN(sections) * 4 * sizeof(uint64_t);
	for (size_t i = 0; i < ARRAY_LEN(sections); offset += sections[i++].bytes->len) {
		buffer_u64(out, sections[i].type);
		buffer_u64(out, sections[i].flags & ~SECTION_COMPRESSED);
		buffer_u64(out, offset);
		buffer_u64(out, sections[i].bytes->len);
	}
	for (size_t i = 0; i < ARRAY_LEN(sections); i++) {
		buffer_str(out, buffer_contents(sections[i].bytes));
		out->failed |= sections[i].bytes->failed;
	}
	out->failed |= excerpt->contexts.failed;
	return buffer_error(out);
}

void excerpt_free(struct excerpt *excerpt)
{
	free(excerpt->names.items);
	table_free(&excerpt->new_name_indexes);
	table_free(&excerpt->new_context_indexes);
	buffer_free(&excerpt->summary);
	buffer_free(&excerpt->contexts);
	buffer_free(&excerpt->functions);
	buffer_free(&excerpt->metadata);
	buffer_free(&excerpt->symbols);
	arena_free(&excerpt->arena);
}
