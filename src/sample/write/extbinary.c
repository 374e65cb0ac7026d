// Writes the extbinary format, with the sections in the same order as LLVM.
#include "format/deflate.h"
#include "sample/binary_format.h"
#include "sample/order.h"
#include "sample/write/writers.h"

enum part {
	PART_ALL,
	PART_NESTED, // in a split layout, the functions with inlinees
	PART_FLAT,   // in a split layout, the functions without inlinees
};

struct entry {
	const struct sample_function *function;
	uint64_t key;    // its index in the context table, or else in the name table
	uint64_t offset; // in its section
};

struct slot {
	enum sample_section_type type;
	enum part part;
	// The position in the section header table, which is the order of reading. It differs from
	// the order in the file: offsets are written after their functions, but read first.
	uint8_t table_position;
	unsigned since; // the first LLVM release for which the section is written
};

static const struct slot usual_layout[] = {
	{ SECTION_SUMMARY, PART_ALL, 0, 0 },
	{ SECTION_NAMES, PART_ALL, 1, 0 },
	{ SECTION_CONTEXTS, PART_ALL, 2, RELEASE_WITH_CONTEXT_TABLE },
	{ SECTION_FUNCTIONS, PART_ALL, 4, 0 },
	{ SECTION_SYMBOLS, PART_ALL, 5, 0 },
	{ SECTION_OFFSETS, PART_ALL, 3, 0 },
	{ SECTION_METADATA, PART_ALL, 6, RELEASE_WITH_CONTEXTS },
};

static const struct slot split_layout[] = {
	{ SECTION_SUMMARY, PART_ALL, 0, 0 },
	{ SECTION_NAMES, PART_ALL, 1, 0 },
	{ SECTION_CONTEXTS, PART_ALL, 2, RELEASE_WITH_CONTEXT_TABLE },
	{ SECTION_FUNCTIONS, PART_NESTED, 4, 0 },
	{ SECTION_OFFSETS, PART_NESTED, 3, 0 },
	{ SECTION_FUNCTIONS, PART_FLAT, 6, 0 },
	{ SECTION_OFFSETS, PART_FLAT, 5, 0 },
	{ SECTION_SYMBOLS, PART_ALL, 7, 0 },
	{ SECTION_METADATA, PART_ALL, 8, 0 },
};

struct writer {
	struct sample_fitted *fitted;
	bool has_context_table;
	VECTOR(struct entry) entries;  // in the order of the functions
	VECTOR(struct entry *) listed; // in the order of the tables of contexts and offsets
	struct buffer section;
};

static void writer_free(struct writer *w)
{
	free(w->entries.items);
	free((void *)w->listed.items);
	buffer_free(&w->section);
}

static int compare_contexts(const void *a, const void *b)
{
	return sample_context_compare((*(struct entry *const *)a)->function,
	                              (*(struct entry *const *)b)->function);
}

static bool list_entries(struct writer *w)
{
	FOR_EACH(function, &w->fitted->functions) {
		uint64_t key = sample_name_position(&w->fitted->names, (*function)->name);
		if (!VECTOR_PUSH(&w->entries, (struct entry){ *function, key, 0 }))
			return false;
	}
	FOR_EACH(entry, &w->entries)
		if (!VECTOR_PUSH(&w->listed, entry))
			return false;
	if (w->has_context_table) {
		mem_sort((void *)w->listed.items, w->listed.len, sizeof(*w->listed.items),
		         compare_contexts);
		for (size_t i = 0; i < w->listed.len; i++)
			w->listed.items[i]->key = i;
	}
	return true;
}

static bool is_in(const struct entry *entry, enum part part)
{
	return part == PART_ALL || (part == PART_FLAT) == !entry->function->inlinees.len;
}

// Each of the write_ functions fills `w->section` and returns its flags.

static uint64_t write_summary(struct writer *w)
{
	const struct sample_fitted *fitted = w->fitted;
	unsigned release = fitted->options.release;
	bool contexts = (fitted->flags & SAMPLE_CONTEXTS) && release >= RELEASE_WITH_ATTRIBUTES;
	bool preinlined =
		(fitted->flags & SAMPLE_PREINLINED) && release >= RELEASE_WITH_CONTEXT_TABLE;

	sample_encode_summary(&fitted->summary, &w->section);
	return (fitted->flags & SAMPLE_PARTIAL ? SUMMARY_PARTIAL : 0) |
	       (fitted->flags & SAMPLE_FS_DISCRIMINATORS ? SUMMARY_FS_DISCRIMINATORS : 0) |
	       (contexts ? SUMMARY_CONTEXTS : 0) | (preinlined ? SUMMARY_PREINLINED : 0) |
	       (fitted->vtables ? SUMMARY_VTABLES : 0);
}

static uint64_t write_names(struct writer *w)
{
	const struct sample_fitted *fitted = w->fitted;
	uint64_t flags = fitted->flags & SAMPLE_UNIQUE_SUFFIXES ? NAMES_UNIQUE_SUFFIXES : 0;
	bool is_fixed = fitted->options.release >= RELEASE_WITH_CONTEXTS;

	buffer_leb(&w->section, fitted->names.list.len);
	if (!fitted->options.use_md5) {
		sample_encode_strings(&fitted->names.list, &w->section);
		return flags;
	}
	FOR_EACH(name, &fitted->names.list)
		(is_fixed ? buffer_u64 : buffer_leb)(&w->section, (*name)->hash);
	return flags | NAMES_MD5 | (is_fixed ? NAMES_FIXED_MD5 : 0);
}

static uint64_t write_contexts(struct writer *w)
{
	struct buffer *out = &w->section;
	size_t len = w->has_context_table ? w->listed.len : 0;

	buffer_leb(out, len);
	for (size_t i = 0; i < len; i++) {
		const struct sample_function *function = w->listed.items[i]->function;
		buffer_leb(out, function->callers.len + 1);
		FOR_EACH(frame, &function->callers) {
			sample_encode_name(w->fitted, frame->name, out);
			sample_encode_location(frame->location, out);
		}
		sample_encode_name(w->fitted, function->name, out);
		sample_encode_location((struct sample_location){ 0 }, out);
	}
	return 0;
}

static uint64_t write_functions(struct writer *w, enum part part)
{
	FOR_EACH(entry, &w->entries) {
		if (!is_in(entry, part))
			continue;
		entry->offset = w->section.len;
		buffer_leb(&w->section, entry->function->head);
		buffer_leb(&w->section, entry->key);
		sample_encode_body(w->fitted, entry->function, &w->section);
		arena_reset(&w->fitted->scratch);
	}
	return 0;
}

static uint64_t write_offsets(struct writer *w, enum part part)
{
	size_t count = 0;

	FOR_EACH(entry, &w->entries)
		count += is_in(entry, part);
	buffer_leb(&w->section, count);
	FOR_EACH(entry, &w->listed) {
		if (is_in(*entry, part)) {
			buffer_leb(&w->section, (*entry)->key);
			buffer_leb(&w->section, (*entry)->offset);
		}
	}
	return w->has_context_table ? OFFSETS_ORDERED : 0;
}

static void encode_metadata(struct writer *w, const struct sample_function *function,
                            uint64_t flags)
{
	struct buffer *out = &w->section;

	if (flags & METADATA_CHECKSUMS)
		buffer_leb(out, function->checksum);
	if (flags & METADATA_ATTRIBUTES)
		buffer_leb(out, function->attributes);
	if (!w->fitted->inlinee_metadata)
		return;
	struct sample_inlinees inlinees =
		sample_sorted_inlinees(function, &w->fitted->scratch, &out->failed);
	buffer_leb(out, inlinees.len);
	FOR_EACH(inlinee, &inlinees) {
		sample_encode_location(inlinee->location, out);
		sample_encode_name(w->fitted, inlinee->function->name, out);
		encode_metadata(w, inlinee->function, flags);
	}
}

static uint64_t write_metadata(struct writer *w)
{
	const struct sample_fitted *fitted = w->fitted;
	uint64_t flags = fitted->flags & SAMPLE_PROBES ? METADATA_CHECKSUMS : 0;

	if (fitted->attributes || ((fitted->flags & (SAMPLE_CONTEXTS | SAMPLE_PREINLINED)) &&
	                           fitted->options.release >= RELEASE_WITH_ATTRIBUTES))
		flags |= METADATA_ATTRIBUTES;
	for (size_t i = 0; flags && i < w->entries.len; i++) {
		buffer_leb(&w->section, w->entries.items[i].key);
		encode_metadata(w, w->entries.items[i].function, flags);
		arena_reset(&w->fitted->scratch);
	}
	return flags;
}

static uint64_t write_section(struct writer *w, const struct slot *slot)
{
	w->section.len = 0;
	switch (slot->type) {
	case SECTION_SUMMARY:
		return write_summary(w);
	case SECTION_NAMES:
		return write_names(w);
	case SECTION_CONTEXTS:
		return write_contexts(w);
	case SECTION_FUNCTIONS:
		return write_functions(w, slot->part);
	case SECTION_OFFSETS:
		return write_offsets(w, slot->part);
	case SECTION_METADATA:
		return write_metadata(w);
	default:
		sample_encode_strings(&w->fitted->symbols, &w->section);
		return 0;
	}
}

static bool is_wanted(const struct writer *w, const struct slot *slot)
{
	if (slot->type == SECTION_CONTEXTS && w->fitted->options.split_layout)
		return w->has_context_table;
	return w->fitted->options.release >= slot->since;
}

struct pgokit_error *sample_write_extbinary(struct sample_fitted *fitted, struct buffer *out)
{
	const struct sample_write_options *options = &fitted->options;
	const struct slot *layout = options->split_layout ? split_layout : usual_layout;
	size_t slots = options->split_layout ? ARRAY_LEN(split_layout) : ARRAY_LEN(usual_layout);
	struct sample_section table[ARRAY_LEN(split_layout)] = { 0 };
	size_t start = out->len, count = 0;
	AUTO(writer_free) struct writer w = {
		.fitted = fitted,
		.has_context_table = (fitted->flags & SAMPLE_CONTEXTS) &&
		                     options->release >= RELEASE_WITH_CONTEXT_TABLE,
	};

	if (!list_entries(&w))
		return error_no_memory();
	for (size_t i = 0; i < slots; i++)
		count += is_wanted(&w, &layout[i]);
	buffer_leb(out, SAMPLE_MAGIC | SAMPLE_MAGIC_EXTBINARY);
	buffer_leb(out, SAMPLE_VERSION);
	buffer_u64(out, count);
	// The section header table is filled in at the end, when the offsets and sizes are known.
	size_t patch_at = out->len;
	buffer_fill(out, 0, count * 4 * sizeof(uint64_t));
	for (const struct slot *slot = layout; slot < layout + slots; slot++) {
		if (!is_wanted(&w, slot))
			continue;
		uint64_t flags = write_section(&w, slot) |
		                 (slot->part == PART_FLAT ? SECTION_FLAT : 0) |
		                 (options->compress ? SECTION_COMPRESSED : 0);
		size_t offset = out->len;
		if (options->compress && w.section.len)
			deflate_write(out, buffer_contents(&w.section));
		else
			buffer_str(out, buffer_contents(&w.section));
		table[slot->table_position] =
			(struct sample_section){ slot->type, flags, offset - start,
			                         out->len - offset };
	}
	if (w.section.failed || out->failed)
		return error_no_memory();
	for (const struct sample_section *entry = table; entry < table + slots; entry++) {
		uint64_t words[] = { entry->type, entry->flags, entry->offset, entry->size };
		for (size_t i = 0; entry->type && i < ARRAY_LEN(words);
		     i++, patch_at += sizeof(*words))
			buffer_patch_u64(out, patch_at, words[i]);
	}
	return NULL;
}
