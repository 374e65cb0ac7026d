#include "instr/raw/read.h"

#include <inttypes.h>

#include "instr/raw/counters.h"

// What was lost from a truncated file, for the warning about salvaging it.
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
	sparse_store_clear(&reader->held);
	reader->has_value_data = false;
	arena_reset(&reader->arena);
}

// Copies a section. If the file is truncated, the missing part is filled with zeros.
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
	const struct raw_dump found = { .layout = layout,
		                        .counters_offset = header->offsets[RAW_COUNTERS] };
	void *bitmap;

	if (!VECTOR_PUSH(&reader->dumps, found)) {
		raw_cache_release(reader->cache, layout);
		return error_no_memory();
	}
	struct raw_dump *dump = &reader->dumps.items[reader->dumps.len - 1];
	if ((err = raw_dump_hold_counters(reader, dump)) ||
	    (err = copy_section(reader, file, header, RAW_BITMAP, &bitmap)))
		return err;
	dump->bitmap = bitmap;
	return NULL;
}

// Salvages a dump that has all its counters but is truncated before its value data. `lost->cause`
// is the error that describes the truncation.
static struct pgokit_error *salvage_dump(struct raw_reader *reader, struct input *file,
                                         const struct raw_header *header, enum raw_salvage salvage,
                                         struct losses *lost)
{
	const struct raw_decoding how = { .names = reader->cache->names,
		                          .chunks = &reader->cache->chunks,
		                          .spare = reader->cache->spare,
		                          .correlator = reader->cache->correlator,
		                          .allow_truncation = true,
		                          .borrow_names = salvage == RAW_SALVAGE_WITH_ANY_NAMES };
	struct raw_layout *layout;
	struct pgokit_error *err;

	// The whole bitmap is allocated even if the file lacks it, so refuse an implausible size.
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

// Handles a truncation error; any other `err` is returned unchanged. When salvaging, the error
// moves to `lost` and the result is NULL. Otherwise the error gains a hint about --salvage.
static struct pgokit_error *take_truncation(struct pgokit_error *err, enum raw_salvage salvage,
                                            const char *what_is_kept, struct losses *lost)
{
	if (!err || err->code != ERROR_TRUNCATED)
		return err;
	if (salvage == RAW_SALVAGE_NOTHING)
		return error_suffix(err,
		                    "; a kill or a full disk may have cut it short, and merge "
		                    "--salvage keeps %s",
		                    what_is_kept);
	lost->cause = err;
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

// Moves `*offset` from the end of a dump's sections to whatever follows: its value data, another
// dump, or the end of the file.
static struct pgokit_error *find_value_data(struct input *file, uint64_t *offset, bool *is_found)
{
	struct pgokit_error *err;
	struct str next;

	if ((err = skip_zeros(file, offset)) ||
	    (err = input_view(file, *offset, (size_t)min_u64(8, file->size - *offset), &next)))
		return err;
	*is_found = next.len && !raw_has_magic(next);
	return NULL;
}

// Decides whether a dump was written without value data, as opposed to having lost it. Continuous
// mode and the buffer API write no value data, and nothing in the header says so. Missing value
// data is therefore accepted, except in two cases that indicate truncation:
//   - The file ends here, and an earlier dump had value data. All dumps use the same mode.
//   - Only zeros follow, which is what a file system leaves after a crash.
static struct pgokit_error *is_written_without_values(const struct raw_reader *reader,
                                                      struct input *file, uint64_t offset,
                                                      bool *out)
{
	const uint64_t start = offset;
	struct pgokit_error *err;
	bool has_values;

	*out = false;
	if ((err = find_value_data(file, &offset, &has_values)) || has_values ||
	    (offset == file->size && offset != start))
		return err;
	*out = offset < file->size || !reader->has_value_data;
	return NULL;
}

static struct pgokit_error *read_values(struct raw_reader *reader, struct input *file,
                                        const struct raw_header *header,
                                        struct raw_placement placement, enum raw_salvage salvage,
                                        uint64_t *offset, struct losses *lost)
{
	struct raw_dump *dump = &reader->dumps.items[reader->dumps.len - 1];
	size_t expected = dump->layout->with_sites.len, done;
	struct pgokit_error *err;

	*offset = header->values_offset;
	if (!expected)
		return NULL;
	if ((err = is_written_without_values(reader, file, *offset, &dump->lacks_values)) ||
	    dump->lacks_values)
		return err;
	reader->has_value_data = true;
	err = raw_read_values(reader, file, header, placement, dump, offset, &done);
	lost->value_profiles = expected - done;
	return take_truncation(err, salvage, "its counters", lost);
}

static struct pgokit_error *read_dump(struct raw_reader *reader, struct input *file,
                                      enum raw_salvage salvage, uint64_t *offset,
                                      struct losses *lost)
{
	struct raw_placement placement;
	struct raw_header header;
	struct raw_layout *layout;
	struct pgokit_error *err;

	if ((err = raw_header_read(file, *offset, &header)) ||
	    (err = raw_header_check_sections(&header, file, RAW_COUNTERS))) {
		lost->last_dump = true;
		return reader->dumps.len
		               ? take_truncation(err, salvage, "the dumps before this one", lost)
		               : err;
	}
	if ((err = raw_header_check_sections(&header, file, RAW_SECTION_COUNT - 1))) {
		bool has_names =
			raw_section_present(&header, file, RAW_NAMES) == header.sizes[RAW_NAMES];
		err = take_truncation(err, salvage,
		                      has_names ? "its counters"
		                                : "its counters if another input has their names",
		                      lost);
		return err ? err : salvage_dump(reader, file, &header, salvage, lost);
	}
	if ((err = raw_cache_acquire(reader->cache, file, &header, &layout, &placement)) ||
	    (err = add_dump(reader, file, &header, layout)))
		return err;
	return read_values(reader, file, &header, placement, salvage, offset, lost);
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
	reader->file = file;
	do {
		if (!(err = read_dump(reader, file, salvage, &offset, &lost)) && !lost.cause)
			err = skip_zeros(file, &offset);
	} while (!err && !lost.cause && offset < file->size);
	if (!err && lost.cause)
		report_salvage(reader, &lost, warnings);
	error_free(lost.cause);
	return err;
}

struct pgokit_error *raw_may_be_continuous(struct input *file, bool *out)
{
	bool has_values = !raw_has_magic(buffer_contents(&file->head));
	struct raw_header header;
	struct pgokit_error *err;

	for (uint64_t offset = 0; !has_values && offset < file->size;) {
		if ((err = raw_header_read(file, offset, &header)))
			return err;
		offset = min_u64(header.values_offset, file->size);
		if ((err = find_value_data(file, &offset, &has_values)))
			return err;
	}
	*out = !has_values;
	return NULL;
}

void raw_reader_free(struct raw_reader *reader)
{
	release_dumps(reader);
	free(reader->dumps.items);
	sparse_store_free(&reader->held);
	sparse_store_free(&reader->piece);
	free(reader->values.items);
	arena_free(&reader->arena);
	free(reader->call_targets.items);
	free(reader->call_places.items);
	*reader = (struct raw_reader){ .cache = reader->cache };
}
