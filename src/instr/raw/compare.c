// Checking whether a dump has a cached layout. Every byte that the layout was decoded from is
// compared, apart from run-time addresses. A build ID or a hash would not be enough, because two
// different binaries can have the same one; it decides only if the user says to trust it.
#include "instr/raw/layout.h"

enum {
	// Small enough to stay in the processor's cache between reading and comparing.
	CHUNK_SIZE = 96 * 1024,
};

static bool headers_agree(const struct raw_header *a, const struct raw_header *b)
{
	if (a->version != b->version || a->flags != b->flags || a->big_endian != b->big_endian ||
	    a->pointer_size != b->pointer_size || a->value_kinds != b->value_kinds ||
	    memcmp(a->sizes, b->sizes, sizeof(a->sizes)) != 0)
		return false;
	// From version 8, a delta is the distance between two sections of the binary, so it is the
	// same in every run. The delta of an empty bitmap section is not meaningful.
	return a->version < 8 || (a->counters_delta == b->counters_delta &&
	                          (!a->sizes[RAW_BITMAP] || a->bitmap_delta == b->bitmap_delta));
}

static struct pgokit_error *compare_section(const struct raw_layout *layout, struct input *file,
                                            const struct raw_header *header,
                                            enum raw_section section, bool *matches)
{
	struct str known = layout->sections[section];
	struct pgokit_error *err;
	struct str chunk;

	for (size_t done = 0; *matches && done < known.len; done += chunk.len) {
		size_t size = (size_t)min_u64(CHUNK_SIZE, known.len - done);
		if ((err = input_view(file, header->offsets[section] + done, size, &chunk)))
			return err;
		*matches = memcmp(chunk.data, known.data + done, size) == 0;
	}
	return NULL;
}

// The pattern leaves out the fields that hold run-time addresses, which differ between runs.
void raw_layout_make_pattern(struct raw_layout *layout)
{
	const struct raw_header *header = &layout->header;
	const struct raw_record_fields *fields = &header->fields;
	const uint8_t moving[] = { fields->function, fields->values, fields->name,
		                   header->version < 8 ? fields->counters : 0 };
	char *mask = (char *)layout->pattern.masks;

	_Static_assert(RAW_MAX_RECORD_SIZE / 8 * KERNEL_PATTERN_ALIGNMENT <= KERNEL_MAX_PATTERN,
	               "the pattern must hold its records");
	layout->pattern.len = (size_t)fields->size / 8 * KERNEL_PATTERN_ALIGNMENT;
	for (size_t record = 0; record < KERNEL_PATTERN_ALIGNMENT; record++, mask += fields->size) {
		memset(mask, 0xff, fields->size);
		for (size_t i = 0; i < ARRAY_LEN(moving); i++)
			if (moving[i])
				memset(mask + moving[i], 0, header->pointer_size);
	}
}

// Makes a pattern that also requires the functions' addresses, if they are words, to have moved.
static bool make_sliding_pattern(const struct raw_layout *layout, uint64_t slide,
                                 struct word_pattern *out)
{
	const struct raw_header *header = &layout->header;

	if (header->pointer_size != 8 || header->big_endian != HOST_IS_BIG_ENDIAN)
		return false;
	*out = layout->pattern;
	for (size_t i = header->fields.function / 8; i < out->len; i += header->fields.size / 8) {
		out->moves[i] = slide;
		out->masks[i] = UINT64_MAX;
	}
	return true;
}

// Whether the pointer at offset `field` in every record of `chunk` equals the one in `known` plus
// `slide`. A null pointer must stay null.
static bool field_slides(const struct raw_header *header, const char *known, struct str chunk,
                         size_t field, uint64_t slide)
{
	size_t stride = header->fields.size;
	uint64_t difference = 0;

	for (size_t at = field; at < chunk.len; at += stride) {
		uint64_t old = raw_load_pointer(header, known + at);
		difference |= raw_load_pointer(header, chunk.data + at) - old - (old ? slide : 0);
	}
	return !difference;
}

// Computes the slide from the first function that has an address. Returns false if none has.
static bool find_slide(const struct raw_header *header, const char *known, struct str chunk,
                       uint64_t *slide)
{
	for (size_t at = header->fields.function; at < chunk.len; at += header->fields.size) {
		uint64_t old = raw_load_pointer(header, known + at);
		if (old) {
			*slide = raw_load_pointer(header, chunk.data + at) - old;
			return true;
		}
	}
	return false;
}

// Up to version 7, a record's pointers to its counters and its name are absolute addresses. They
// must have moved by as much as the header's delta for their section.
static bool absolute_pointers_agree(const struct raw_header *first, const struct raw_header *header,
                                    const char *known, struct str chunk)
{
	const struct raw_record_fields *fields = &header->fields;

	return header->version >= 8 ||
	       (field_slides(header, known, chunk, fields->counters,
	                     header->counters_delta - first->counters_delta) &&
	        (!fields->name || field_slides(header, known, chunk, fields->name,
	                                       header->names_delta - first->names_delta)));
}

static struct pgokit_error *compare_records(const struct raw_layout *layout, struct input *file,
                                            const struct raw_header *header, bool *matches,
                                            struct raw_placement *placement)
{
	const struct kernels *kernels = best_kernels();
	struct str records = layout->sections[RAW_RECORDS];
	size_t period = layout->pattern.len * 8;
	struct word_pattern sliding;
	bool has_slide = false, can_slide = false;
	struct pgokit_error *err;
	struct str chunk;

	*placement = (struct raw_placement){ .is_uniform = true };
	for (size_t done = 0; *matches && done < records.len; done += chunk.len) {
		size_t size = (size_t)min_u64(CHUNK_SIZE / period * period, records.len - done);
		const char *known = records.data + done;
		if ((err = input_view(file, header->offsets[RAW_RECORDS] + done, size, &chunk)))
			return err;
		*matches = absolute_pointers_agree(&layout->header, header, known, chunk);
		bool is_together = layout->has_call_sites && placement->is_uniform;
		if (is_together && !has_slide &&
		    (has_slide = find_slide(header, known, chunk, &placement->slide)))
			can_slide = make_sliding_pattern(layout, placement->slide, &sliding);
		// In the usual case, one pass shows both that the records match and that all slid.
		if (is_together && can_slide &&
		    kernels->equal_by_pattern(chunk.data, known, size, &sliding))
			continue;
		*matches &= kernels->equal_by_pattern(chunk.data, known, size, &layout->pattern);
		if (is_together &&
		    !field_slides(header, known, chunk, header->fields.function, placement->slide))
			placement->is_uniform = false;
	}
	return NULL;
}

struct pgokit_error *raw_layout_compare(const struct raw_layout *layout, struct input *file,
                                        const struct raw_header *header, bool *matches,
                                        struct raw_placement *placement)
{
	struct pgokit_error *err;

	*matches = headers_agree(&layout->header, header);
	if ((err = compare_section(layout, file, header, RAW_BINARY_IDS, matches)) ||
	    (err = compare_records(layout, file, header, matches, placement)) ||
	    (err = compare_section(layout, file, header, RAW_NAMES, matches)))
		return err;
	return compare_section(layout, file, header, RAW_VTABLE_NAMES, matches);
}

// Only a library can have records that point to other binaries, whose functions have replaced its
// own. So in a main program, all functions are taken to have moved with the names, whose address is
// in the header, if the first function has.
static struct pgokit_error *assume_placement(const struct raw_layout *layout, struct input *file,
                                             const struct raw_header *header,
                                             struct raw_placement *placement)
{
	struct str records = layout->sections[RAW_RECORDS];
	size_t at = header->fields.function;
	char address[sizeof(uint64_t)];
	struct pgokit_error *err;

	*placement =
		(struct raw_placement){ .slide = header->names_delta - layout->header.names_delta };
	while (at < records.len && !raw_load_pointer(header, records.data + at))
		at += header->fields.size;
	if (!layout->has_main || at >= records.len)
		return NULL;
	if ((err = input_read(file, header->offsets[RAW_RECORDS] + at, header->pointer_size,
	                      address)))
		return err;
	placement->is_uniform =
		raw_load_pointer(header, address) - raw_load_pointer(header, records.data + at) ==
		placement->slide;
	return NULL;
}

struct pgokit_error *raw_layout_compare_build_id(const struct raw_layout *layout,
                                                 struct input *file,
                                                 const struct raw_header *header, bool *matches,
                                                 struct raw_placement *placement)
{
	struct pgokit_error *err;

	if (!layout->shared.binary_ids.len)
		return raw_layout_compare(layout, file, header, matches, placement);
	*placement = (struct raw_placement){ .is_uniform = true };
	*matches = headers_agree(&layout->header, header);
	if ((err = compare_section(layout, file, header, RAW_BINARY_IDS, matches)) || !*matches ||
	    !layout->has_call_sites)
		return err;
	return assume_placement(layout, file, header, placement);
}
