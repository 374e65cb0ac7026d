#include "instr/indexed/file.h"

#include <inttypes.h>

#include "format/names/name_blob.h"
#include "instr/sections.h"

enum {
	HEADER_WORDS = 4
}; // before the offsets: magic, version, unused, hash type

// Views at least `len` bytes from `offset`, if the file has them.
static struct pgokit_error *view(const struct indexed_file *file, uint64_t offset, uint64_t len,
                                 const char *section, struct cursor *out)
{
	*out = cursor_new(str_from(""), file->input->path, section);
	return input_window(file->input, offset, len, file->input->size, out);
}

// Fails unless the file has `size` more bytes after the cursor. They need not be in the window.
static struct pgokit_error *need_in_file(const struct indexed_file *file, const struct cursor *in,
                                         uint64_t size)
{
	uint64_t offset = cursor_offset(in), rest = file->input->size - offset;

	return size <= rest ? NULL : error_truncated(in->path, in->section, offset, size, rest);
}

static struct pgokit_error *skip_summary(const struct indexed_file *file, struct cursor *in)
{
	struct pgokit_error *err;
	uint64_t fields, cutoffs;

	in->section = "summary";
	if ((err = input_slide(file->input, 16, file->input->size, in)) ||
	    (err = cursor_u64(in, &fields)) || (err = cursor_u64(in, &cutoffs)))
		return err;
	uint64_t size =
		saturating_add(saturating_multiply(fields, 8), saturating_multiply(cutoffs, 24));
	err = input_slide(file->input, size, file->input->size, in);
	return err ? err : cursor_skip(in, size);
}

// Leaves the cursor at the first record.
static struct pgokit_error *read_header(struct indexed_file *file, struct cursor *in)
{
	struct instr_origin *origin = &file->origin;
	struct pgokit_error *err;
	uint64_t words[HEADER_WORDS];

	if ((err = view(file, 0, 0, "header", in)) ||
	    (err = cursor_u64s(in, words, ARRAY_LEN(words))) ||
	    (err = version_word_split(words[1], in->path, &origin->version, &origin->flags)))
		return err;
	if (origin->version < 1 || origin->version > INDEXED_NEWEST)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: unsupported indexed profile version %" PRIu32
		                 "; pgokit reads indexed versions 1 to %d",
		                 in->path, origin->version, INDEXED_NEWEST);
	if (words[3] != 0)
		return cursor_error(in, "expected hash type 0 (MD5), found %" PRIu64, words[3]);
	if ((err = cursor_u64s(in, file->offsets, indexed_section_count(origin->version))) ||
	    origin->version < INDEXED_SUMMARY)
		return err;
	file->summary_offset = cursor_offset(in);
	if ((err = skip_summary(file, in)) || !(origin->flags & INSTR_CONTEXT_SENSITIVE))
		return err;
	file->context_summary_offset = cursor_offset(in);
	return skip_summary(file, in);
}

static struct pgokit_error *read_table_sizes(struct indexed_file *file)
{
	uint64_t start = file->items_start, end = file->items_end;
	struct pgokit_error *err;
	struct cursor in;

	if ((err = view(file, end, 0, "hash table", &in)) ||
	    (err = cursor_u64(&in, &file->bucket_count)) ||
	    (err = cursor_u64(&in, &file->item_count)) ||
	    (err = need_in_file(file, &in, saturating_multiply(file->bucket_count, 8))))
		return err;
	if (start > end || file->item_count > (end - start) / 8)
		return cursor_error(
			&in, "%" PRIu64 " items do not fit between offset %" PRIu64 " and here",
			file->item_count, start);
	file->buckets_start = cursor_offset(&in);
	file->origin.has_records = file->item_count > 0;
	return NULL;
}

struct pgokit_error *indexed_file_open(struct input *input, struct indexed_file *out)
{
	struct pgokit_error *err;
	struct cursor header;

	*out = (struct indexed_file){
		.input = input,
		.origin = { .format = INSTR_FORMAT_INDEXED, .declares_level = true },
	};
	if ((err = read_header(out, &header)))
		return err;
	out->items_start = cursor_offset(&header);
	out->items_end = out->offsets[INDEXED_SECTION_TABLE];
	return read_table_sizes(out);
}

struct pgokit_error *indexed_file_read_summary(const struct indexed_file *file,
                                               bool context_sensitive, struct summary *out)
{
	uint64_t offset = context_sensitive ? file->context_summary_offset : file->summary_offset;
	uint64_t *const fields[] = { &out->functions,          &out->blocks,
		                     &out->max_function_count, &out->max_count,
		                     &out->max_internal_count, &out->total };
	uint64_t field_count, entry_count, words[3];
	struct pgokit_error *err;
	struct cursor in;

	if (!offset)
		return NULL;
	if ((err = view(file, offset, file->items_start - offset, "summary", &in)) ||
	    (err = cursor_u64(&in, &field_count)) || (err = cursor_u64(&in, &entry_count)))
		return err;
	if (field_count < ARRAY_LEN(fields))
		return NULL;
	for (uint64_t i = 0; i < field_count; i++)
		if ((err = cursor_u64(&in, i < ARRAY_LEN(fields) ? fields[i] : words)))
			return err;
	for (; entry_count; entry_count--) {
		if ((err = cursor_u64s(&in, words, ARRAY_LEN(words))))
			return err;
		if (!VECTOR_PUSH(&out->entries,
		                 (struct summary_entry){ words[0], words[1], words[2] }))
			return error_no_memory();
	}
	return NULL;
}

// Moves `*offset` past `words` numbers, the last of which counts the items that follow, and past
// those items.
static struct pgokit_error *skip_counted(const struct indexed_file *file, const char *title,
                                         unsigned words, size_t item_size, uint64_t *offset)
{
	struct pgokit_error *err;
	struct cursor in;
	uint64_t count;

	if ((err = view(file, *offset, 0, title, &in)) ||
	    (err = cursor_skip(&in, 8 * (words - 1ULL))) || (err = cursor_u64(&in, &count)) ||
	    (err = need_in_file(file, &in, saturating_multiply(count, item_size))))
		return err;
	*offset = cursor_offset(&in) + count * item_size;
	return NULL;
}

struct pgokit_error *indexed_file_check_length(const struct indexed_file *file)
{
	uint64_t ids = file->offsets[INDEXED_SECTION_BINARY_IDS];
	uint64_t vtables = file->offsets[INDEXED_SECTION_VTABLE_NAMES];
	uint64_t traces = file->offsets[INDEXED_SECTION_TRACES], count, seen;
	struct pgokit_error *err = NULL;
	struct cursor in;

	if ((ids && (err = skip_counted(file, "binary IDs", 1, 1, &ids))) ||
	    (vtables && (err = skip_counted(file, "vtable names", 1, 1, &vtables))) ||
	    !(file->origin.flags & INSTR_TEMPORAL) || !traces ||
	    (err = view(file, traces, 0, "temporal traces", &in)) ||
	    (err = cursor_u64(&in, &count)) || (err = cursor_u64(&in, &seen)))
		return err;
	for (traces = cursor_offset(&in); !err && count; count--)
		err = skip_counted(file, "temporal traces", 2, 8, &traces);
	return err;
}

// Opens a section that starts with its size in bytes. An absent section yields an empty cursor.
static struct pgokit_error *open_section(const struct indexed_file *file,
                                         enum indexed_section section, const char *title,
                                         struct cursor *out)
{
	struct cursor in = cursor_new(str_from(""), file->input->path, title);
	struct pgokit_error *err;
	uint64_t size = 0;

	if (file->offsets[section] &&
	    ((err = view(file, file->offsets[section], 0, title, &in)) ||
	     (err = cursor_u64(&in, &size)) ||
	     (err = input_slide(file->input, size, file->input->size, &in))))
		return err;
	return cursor_slice(&in, size, out);
}

static struct pgokit_error *read_traces(const struct indexed_file *file, struct instr_profile *out)
{
	struct pgokit_error *err;
	struct cursor in;
	size_t count;

	if (!(file->origin.flags & INSTR_TEMPORAL) || !file->offsets[INDEXED_SECTION_TRACES])
		return NULL;
	if ((err = view(file, file->offsets[INDEXED_SECTION_TRACES], UINT64_MAX, "temporal traces",
	                &in)) ||
	    (err = cursor_count(&in, 16, &count)) || (err = cursor_u64(&in, &out->traces_seen)))
		return err;
	for (; count; count--) {
		struct instr_trace trace;
		if ((err = cursor_u64(&in, &trace.weight)) ||
		    (err = cursor_count(&in, 8, &trace.len)))
			return err;
		trace.name_hashes = arena_array(&out->arena, trace.len, sizeof(uint64_t));
		if (!trace.name_hashes || !VECTOR_PUSH(&out->traces, trace))
			return error_no_memory();
		if ((err = cursor_u64s(&in, trace.name_hashes, trace.len)))
			return err;
	}
	return NULL;
}

struct pgokit_error *indexed_file_read_vtable_names(const struct indexed_file *file,
                                                    struct instr_profile *out)
{
	struct cursor in;
	struct pgokit_error *err =
		open_section(file, INDEXED_SECTION_VTABLE_NAMES, "vtable names", &in);

	return err ? err : name_blob_read(&in, out->names, &out->vtable_names);
}

struct pgokit_error *indexed_file_read_sections(const struct indexed_file *file,
                                                struct instr_profile *out)
{
	struct cursor ids;
	struct pgokit_error *err;

	if ((err = open_section(file, INDEXED_SECTION_BINARY_IDS, "binary IDs", &ids)) ||
	    (err = binary_ids_read(&ids, true, out)) ||
	    (err = indexed_file_read_vtable_names(file, out)))
		return err;
	out->origin.has_binary_ids = out->binary_ids.len > 0;
	return read_traces(file, out);
}

struct pgokit_error *indexed_read_without_records(struct input *input, struct indexed_file *file,
                                                  struct instr_profile *out)
{
	struct pgokit_error *err = indexed_file_open(input, file);

	out->origin = file->origin;
	return err ? err : indexed_file_read_sections(file, out);
}

struct pgokit_error *indexed_read_memprof(struct input *file, const struct instr_origin *origin,
                                          struct memprof_indexed_header *header,
                                          struct memprof_profile *out)
{
	struct cursor in = cursor_new(str_from(""), file->path, "MemProf header");
	struct pgokit_error *err;
	uint8_t word[8];

	if (!(origin->flags & INSTR_MEMPROF) || origin->version < INDEXED_MEMPROF)
		return NULL;
	if ((err = input_read(file, sizeof(word) * (HEADER_WORDS + INDEXED_SECTION_MEMPROF),
	                      sizeof(word), word)))
		return err;
	uint64_t offset = load_u64(word, false);
	if (!offset || (err = input_window(file, offset, UINT64_MAX, file->size, &in)))
		return err;
	return memprof_indexed_read(&in, header, out);
}
