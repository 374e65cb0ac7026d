#include "instr/raw_read.h"

#include <inttypes.h>

// What a truncated file did not give.
struct losses {
	struct pgokit_error *cause;
	size_t borrowed_names, value_profiles;
	bool bitmaps, last_dump;
};

static void release_dumps(struct raw_reader *reader)
{
	FOR_EACH(dump, &reader->dumps)
		raw_cache_release(reader->cache, dump->layout);
	reader->dumps.len = 0;
	reader->values.len = 0;
	arena_reset(&reader->arena);
}

// What the file lacks of the section is left as zeros.
static struct pgokit_error *copy_section(struct raw_reader *reader, struct input *file,
                                         const struct raw_header *header, enum raw_section section,
                                         void **out)
{
	size_t size = (size_t)header->sizes[section];
	size_t present = raw_section_present(header, file, section);
	char *copy = *out = arena_array(&reader->arena, size, 1);

	if (!copy)
		return error_no_memory();
	memset(copy + present, 0, size - present);
	return present ? input_read(file, header->offsets[section], present, copy) : NULL;
}

// Takes over the reference to `layout`.
static struct pgokit_error *add_dump(struct raw_reader *reader, struct input *file,
                                     const struct raw_header *header, struct raw_layout *layout)
{
	struct pgokit_error *err;
	size_t index = reader->dumps.len;
	void *bitmap;

	if (!VECTOR_PUSH(&reader->dumps, (struct raw_dump){ .layout = layout })) {
		raw_cache_release(reader->cache, layout);
		return error_no_memory();
	}
	if (index == reader->counters.len &&
	    !VECTOR_PUSH(&reader->counters, (struct sparse_copy){ 0 }))
		return error_no_memory();
	struct sparse_copy *counters = &reader->counters.items[index];
	if ((err = sparse_copy_read(counters, file, header->offsets[RAW_COUNTERS],
	                            (size_t)header->sizes[RAW_COUNTERS])) ||
	    (err = copy_section(reader, file, header, RAW_BITMAP, &bitmap)))
		return err;

	reader->dumps.items[index].bitmap = bitmap;
	return NULL;
}

// Keeps what it can of a dump that ends before its value data, for the reason in `lost->cause`.
static struct pgokit_error *salvage_dump(struct raw_reader *reader, struct input *file,
                                         const struct raw_header *header, enum raw_salvage salvage,
                                         struct losses *lost)
{
	const struct raw_decoding how = { .names = reader->cache->names,
		                          .chunks = &reader->cache->chunks,
		                          .correlator = reader->cache->correlator,
		                          .allow_truncation = true,
		                          .borrow_names = salvage == RAW_SALVAGE_WITH_ANY_NAMES };
	struct raw_layout *layout;
	struct pgokit_error *err;

	// The bitmap is allocated whole, so its size has to be believable.
	if (header->sizes[RAW_BITMAP] / 1024 > file->size)
		return TAKE(lost->cause);
	if ((err = raw_layout_decode(file, header, &how, &layout))) {
		if (err->code != ERROR_INVALID)
			return err;
		error_free(err);
		return error_new(
			ERROR_TRUNCATED,
			"%s; salvaging it needs an intact profile of the same binary among "
			"the inputs",
			lost->cause->message);
	}
	lost->borrowed_names = layout->borrowed_names;
	lost->value_profiles = layout->with_sites.len;
	lost->bitmaps = raw_section_present(header, file, RAW_BITMAP) < header->sizes[RAW_BITMAP];
	return add_dump(reader, file, header, layout);
}

// Whether the error is one to salvage, in which case it moves to `lost`.
static bool take_truncation(struct pgokit_error *err, enum raw_salvage salvage, struct losses *lost)
{
	if (!err || err->code != ERROR_TRUNCATED || salvage == RAW_SALVAGE_NOTHING)
		return false;
	lost->cause = err;
	return true;
}

static struct pgokit_error *read_dump(struct raw_reader *reader, struct input *file,
                                      enum raw_salvage salvage, uint64_t *offset,
                                      struct losses *lost)
{
	struct raw_placement placement;
	struct raw_header header;
	struct raw_layout *layout;
	struct pgokit_error *err;
	size_t done;

	if ((err = raw_header_read(file, *offset, &header)) ||
	    (err = raw_header_check_sections(&header, file, RAW_COUNTERS))) {
		lost->last_dump = reader->dumps.len && take_truncation(err, salvage, lost);
		return lost->last_dump ? NULL : err;
	}
	if ((err = raw_header_check_sections(&header, file, RAW_SECTION_COUNT - 1)))
		return take_truncation(err, salvage, lost)
		               ? salvage_dump(reader, file, &header, salvage, lost)
		               : err;
	if ((err = raw_cache_acquire(reader->cache, file, &header, &layout, &placement)) ||
	    (err = add_dump(reader, file, &header, layout)))
		return err;
	*offset = header.values_offset;
	err = raw_read_values(reader, file, &header, placement,
	                      &reader->dumps.items[reader->dumps.len - 1], offset, &done);
	if (!take_truncation(err, salvage, lost))
		return err;
	lost->value_profiles = layout->with_sites.len - done;
	return NULL;
}

static struct pgokit_error *skip_zeros(struct input *file, uint64_t *offset)
{
	struct pgokit_error *err;
	struct str bytes;

	while (*offset < file->size) {
		if ((err = input_view(file, *offset, (size_t)min_u64(512, file->size - *offset),
		                      &bytes)))
			return err;
		for (size_t i = 0; i < bytes.len; i++, ++*offset)
			if (bytes.data[i])
				return NULL;
	}
	return NULL;
}

static void report_salvage(const struct raw_reader *reader, const struct losses *lost,
                           const struct warnings *warnings)
{
	AUTO(buffer_free) struct buffer detail = { 0 };
	size_t functions = 0;

	FOR_EACH(dump, &reader->dumps)
		functions += dump->layout->function_count;
	buffer_printf(&detail, "kept the counters of %zu functions", functions);
	if (lost->borrowed_names)
		buffer_printf(&detail, ", with %zu names from other inputs", lost->borrowed_names);
	if (lost->bitmaps)
		buffer_text(&detail, "; lost MC/DC bitmaps");
	if (lost->value_profiles)
		buffer_printf(&detail, "; lost the value profiles of %zu functions",
		              lost->value_profiles);
	if (lost->last_dump)
		buffer_printf(&detail, "; lost all of dump %zu", reader->dumps.len + 1);
	buffer_text(&detail, "; lost any dumps that followed");
	warning(warnings, "%s; salvaged: %.*s", lost->cause->message,
	        STR_ARGS(buffer_contents(&detail)));
}

struct pgokit_error *raw_reader_read(struct raw_reader *reader, struct input *file,
                                     enum raw_salvage salvage, const struct warnings *warnings)
{
	struct losses lost = { 0 };
	struct pgokit_error *err;
	uint64_t offset = 0;

	release_dumps(reader);
	do {
		if (!(err = read_dump(reader, file, salvage, &offset, &lost)) && !lost.cause)
			err = skip_zeros(file, &offset);
	} while (!err && !lost.cause && offset < file->size);
	if (!err && lost.cause)
		report_salvage(reader, &lost, warnings);
	error_free(lost.cause);
	return err;
}

void raw_reader_free(struct raw_reader *reader)
{
	release_dumps(reader);
	free(reader->dumps.items);
	FOR_EACH(copy, &reader->counters)
		sparse_copy_free(copy);
	free(reader->counters.items);
	free(reader->values.items);
	arena_free(&reader->arena);
	table_free(&reader->addresses);
	*reader = (struct raw_reader){ .cache = reader->cache };
}
