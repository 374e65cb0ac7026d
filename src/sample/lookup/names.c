// The names of an excerpt. The file's table is read twice: first to choose names, and then to fetch
// those that the copied functions refer to.
#include <inttypes.h>

#include "sample/binary_format.h"
#include "sample/lookup/excerpt.h"
#include "sample/read/section_stream.h"

static struct pgokit_error *open_names(const struct excerpt *excerpt, struct section_stream *stream)
{
	return section_stream_open(stream, excerpt->lookup->input, &excerpt->lookup->names,
	                           "name table");
}

static struct pgokit_error *read_fixed_hash(struct section_stream *stream, uint64_t *out)
{
	struct pgokit_error *err = section_stream_need(stream, sizeof(*out));

	return err ? err : cursor_u64(&stream->in, out);
}

static struct pgokit_error *read_name(const struct excerpt *excerpt, struct section_stream *stream,
                                      struct excerpt_name *out)
{
	uint64_t flags = excerpt->lookup->names.flags;

	if (flags & (NAMES_FIXED_MD5 | NAMES_INDEXED))
		return read_fixed_hash(stream, &out->hash);
	return flags & NAMES_MD5 ? section_stream_number(stream, &out->hash)
	                         : section_stream_string(stream, &out->text);
}

static struct pgokit_error *read_name_count(struct excerpt *excerpt, struct section_stream *stream)
{
	uint64_t flags = excerpt->lookup->names.flags;
	struct pgokit_error *err;

	if ((flags & NAMES_INDEXED) && !(flags & NAMES_MD5))
		return cursor_error(&stream->in, "the table is marked as indexed, but not as MD5");
	if (((flags & NAMES_INDEXED) &&
	     ((err = section_stream_number(stream, &excerpt->nested_count)) ||
	      (err = section_stream_number(stream, &excerpt->flat_count)))) ||
	    (err = section_stream_number(stream, &excerpt->name_count)))
		return err;
	excerpt->name_count = saturating_add(
		excerpt->name_count, saturating_add(excerpt->nested_count, excerpt->flat_count));
	return NULL;
}

static uint64_t names_per_mark(const struct excerpt *excerpt)
{
	return excerpt->name_count / EXCERPT_MARK_COUNT + 1;
}

static bool is_chosen(const struct sample_choice *choice, const struct excerpt_name *name)
{
	return name->text.data ? choice->has_name(choice->context, name->text)
	                       : table_has(choice->hashes, name->hash);
}

// Such text can stand for a hash or for a whole calling context. What it means then depends on the
// other names.
static bool is_indirect(struct str text)
{
	uint64_t hash;

	return text.len && (text.data[0] == '[' || sample_parse_hash(text, &hash));
}

static bool has_unique_suffix(struct str text)
{
	return text.len && memchr(text.data, '.', text.len) && str_contains(text, ".__uniq.");
}

bool excerpt_use_name(struct excerpt *excerpt, uint64_t index, size_t *out)
{
	if (table_get_index(&excerpt->new_name_indexes, index, out))
		return true;
	*out = excerpt->names.len;
	return table_add_index(&excerpt->new_name_indexes, index, *out) &&
	       VECTOR_PUSH(&excerpt->names, (struct excerpt_name){ .index = index });
}

struct pgokit_error *excerpt_choose_names(struct excerpt *excerpt)
{
	AUTO(section_stream_close) struct section_stream stream = { 0 };
	struct pgokit_error *err;
	size_t marked = 0, new_index;

	if ((err = open_names(excerpt, &stream)) || (err = read_name_count(excerpt, &stream)))
		return err;
	for (uint64_t i = 0; i < excerpt->name_count; i++) {
		struct excerpt_name name = { 0 };
		if (i == marked * names_per_mark(excerpt))
			excerpt->marks[marked++] = section_stream_position(&stream);
		if ((err = read_name(excerpt, &stream, &name)))
			return err;
		if ((excerpt->needs_whole_file = is_indirect(name.text)))
			return NULL;
		if (!excerpt->has_unique_suffixes)
			excerpt->has_unique_suffixes = has_unique_suffix(name.text);
		if (is_chosen(excerpt->choice, &name) && !excerpt_use_name(excerpt, i, &new_index))
			return error_no_memory();
	}
	excerpt->chosen_count = excerpt->names.len;
	return section_stream_finish(&stream);
}

static int compare_indexes(const void *a, const void *b)
{
	return COMPARE((*(struct excerpt_name *const *)a)->index,
	               (*(struct excerpt_name *const *)b)->index);
}

struct pgokit_error *excerpt_fetch_names(struct excerpt *excerpt)
{
	AUTO(section_stream_close) struct section_stream stream = { 0 };
	AUTO_VECTOR(struct excerpt_name *) sorted = { 0 };
	uint64_t per_mark = names_per_mark(excerpt), next = 0;

	FOR_EACH(name, &excerpt->names)
		if (!VECTOR_PUSH(&sorted, name))
			return error_no_memory();
	mem_sort((void *)sorted.items, sorted.len, sizeof(*sorted.items), compare_indexes);

	struct pgokit_error *err = open_names(excerpt, &stream);
	for (size_t i = 0; !err && i < sorted.len; i++) {
		struct excerpt_name *name = sorted.items[i];
		uint64_t mark = name->index / per_mark;
		if (mark * per_mark >= next) {
			next = mark * per_mark;
			err = section_stream_seek(&stream, excerpt->marks[mark]);
		}
		for (; !err && next <= name->index; next++)
			err = read_name(excerpt, &stream, name);
		if (!err && name->text.data &&
		    !(name->text.data = arena_text(&excerpt->arena, name->text)))
			err = error_no_memory();
	}
	return err;
}

struct pgokit_error *excerpt_copy_symbols(struct excerpt *excerpt)
{
	const struct sample_lookup *lookup = excerpt->lookup;
	AUTO(section_stream_close) struct section_stream stream = { 0 };
	struct buffer *out = &excerpt->symbols;
	struct pgokit_error *err;

	if ((err = section_stream_open(&stream, lookup->input, &lookup->symbols, "symbol list")))
		return err;
	while (section_stream_left(&stream)) {
		struct excerpt_name name = { 0 };
		if ((err = lookup->symbols.flags & SYMBOLS_MD5
		                   ? read_fixed_hash(&stream, &name.hash)
		                   : section_stream_string(&stream, &name.text)))
			return err;
		struct str text = name.text;
		if (sample_parse_hash(text, &name.hash))
			name.text.data = NULL;
		if (out->len && !is_chosen(excerpt->choice, &name))
			continue;
		if (text.data)
			buffer_bytes(out, text.data, text.len + 1);
		else
			buffer_u64(out, name.hash);
	}
	return section_stream_finish(&stream);
}
