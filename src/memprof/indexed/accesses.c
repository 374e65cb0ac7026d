// The data access profile starts with a string table, which holds the strings that records refer to
// by index and then the names of the cold symbols. The hashes of cold string literals and the
// access records follow it.
#include "memprof/indexed/accesses.h"

#include <inttypes.h>

#include "format/deflate.h"

#define SEPARATOR '\1'

enum {
	RECORD_SIZE = 25,
	LOCATION_SIZE = 12,
};

struct strings {
	VECTOR(struct str) list;
	struct buffer joined;
	struct table index; // for writing
};

static void strings_free(struct strings *strings)
{
	free(strings->list.items);
	buffer_free(&strings->joined);
	table_free(&strings->index);
}

// This does not use name_blob_read(), which drops empty names. This table may hold an empty string,
// and its strings are referred to by position.
static struct pgokit_error *read_strings(struct cursor *in, uint64_t count, struct strings *out)
{
	uint64_t size, plain_size, packed_size;
	struct pgokit_error *err;
	struct cursor blob;
	struct str text = { 0 };

	if ((err = cursor_u64(in, &size)) || (err = cursor_slice(in, size, &blob)) ||
	    (err = cursor_skip(in, padding_to_8(size))))
		return err;
	if (size) {
		if ((err = cursor_leb(&blob, &plain_size)) ||
		    (err = cursor_leb(&blob, &packed_size)))
			return err;
		err = packed_size ? deflate_read(&blob, packed_size, plain_size, &out->joined)
		                  : cursor_bytes(&blob, plain_size, &text);
		if (err)
			return err;
		if (packed_size)
			text = buffer_contents(&out->joined);
	}
	for (bool more = size != 0; more && out->list.len <= count;) {
		struct str string;
		more = str_split(text, SEPARATOR, &string, &text);
		if (!VECTOR_PUSH(&out->list, string))
			return error_no_memory();
	}
	if (out->list.len != count)
		return cursor_error(in, "expected %" PRIu64 " strings, found %s", count,
		                    out->list.len < count ? "fewer" : "more");
	return NULL;
}

static struct pgokit_error *find_string(const struct cursor *in, const struct strings *strings,
                                        uint64_t index, struct str *out)
{
	if (index >= strings->list.len)
		return cursor_error(in, "string %" PRIu64 " is not among the %zu in the table",
		                    index, strings->list.len);
	*out = strings->list.items[index];
	return NULL;
}

static struct pgokit_error *read_access(struct cursor *in, const struct strings *strings,
                                        struct memprof_profile *out)
{
	struct memprof_access access = { 0 };
	struct pgokit_error *err;
	uint8_t is_literal;
	uint64_t id;
	size_t len;

	if ((err = cursor_u64(in, &id)) || (err = cursor_u8(in, &is_literal)) ||
	    (err = cursor_u64(in, &access.count)) || (err = cursor_count(in, LOCATION_SIZE, &len)))
		return err;
	if (is_literal)
		access.hash = id;
	else if ((err = find_string(in, strings, id, &access.symbol)))
		return err;
	else if (!access.symbol.len)
		return cursor_error(in, "a sampled symbol has an empty name");

	AUTO_FREE struct memprof_location *locations = mem_array(len, sizeof(*locations));
	if (!locations)
		return error_no_memory();
	for (size_t i = 0; i < len; i++)
		if ((err = cursor_u64(in, &id)) || (err = cursor_u32(in, &locations[i].line)) ||
		    (err = find_string(in, strings, id, &locations[i].file)))
			return err;
	access.locations = (struct memprof_locations){ locations, len };
	return memprof_add_access(out, access) ? NULL : error_no_memory();
}

struct pgokit_error *memprof_accesses_read(struct cursor *in, struct memprof_profile *out)
{
	AUTO(strings_free) struct strings strings = { 0 };
	uint64_t indexed_count, cold_count, hash;
	struct pgokit_error *err;
	size_t len;

	if ((err = cursor_u64(in, &indexed_count)) || (err = cursor_u64(in, &cold_count)) ||
	    (err = read_strings(in, saturating_add(indexed_count, cold_count), &strings)))
		return err;
	for (size_t i = (size_t)indexed_count; i < strings.list.len; i++) {
		if (!strings.list.items[i].len)
			return cursor_error(in, "a cold symbol has an empty name");
		if (!memprof_add_cold_symbol(out, strings.list.items[i]))
			return error_no_memory();
	}
	strings.list.len = (size_t)indexed_count;

	if ((err = cursor_count(in, sizeof(hash), &len)))
		return err;
	while (len--) {
		if ((err = cursor_u64(in, &hash)))
			return err;
		if (!VECTOR_PUSH(&out->cold_hashes, hash))
			return error_no_memory();
	}
	if ((err = cursor_count(in, RECORD_SIZE, &len)))
		return err;
	while (len--)
		if ((err = read_access(in, &strings, out)))
			return err;
	return NULL;
}

static void append_string(struct strings *strings, struct str text)
{
	if (strings->list.len)
		buffer_char(&strings->joined, SEPARATOR);
	buffer_str(&strings->joined, text);
	strings->joined.failed |= !VECTOR_PUSH(&strings->list, text);
}

static size_t string_index(struct strings *strings, struct str text)
{
	uint64_t key = str_hash(text);
	struct table_search search = table_search(key);
	size_t index;

	while (table_next_index(&strings->index, &search, &index))
		if (str_equal(strings->list.items[index], text))
			return index;
	index = strings->list.len;
	append_string(strings, text);
	if (strings->joined.failed || !table_add_index(&strings->index, key, index))
		strings->joined.failed = true;
	return index;
}

static void write_access(const struct memprof_access *access, struct strings *strings,
                         struct buffer *out)
{
	bool is_literal = !access->symbol.len;

	buffer_u64(out, is_literal ? access->hash : string_index(strings, access->symbol));
	buffer_char(out, (char)is_literal);
	buffer_u64(out, access->count);
	buffer_u64(out, access->locations.len);
	FOR_EACH(location, &access->locations) {
		buffer_u64(out, string_index(strings, location->file));
		buffer_u32(out, location->line);
	}
}

void memprof_accesses_write(const struct memprof_profile *profile, struct buffer *out)
{
	AUTO(strings_free) struct strings strings = { 0 };
	AUTO(buffer_free) struct buffer records = { 0 }, blob = { 0 };

	FOR_EACH(access, &profile->accesses)
		write_access(access, &strings, &records);
	buffer_u64(out, strings.list.len);
	buffer_u64(out, profile->cold_symbols.len);
	FOR_EACH(symbol, &profile->cold_symbols)
		append_string(&strings, *symbol);
	if (strings.list.len)
		deflate_write(&blob, buffer_contents(&strings.joined));
	buffer_u64(out, blob.len);
	buffer_str(out, buffer_contents(&blob));
	buffer_fill(out, 0, (size_t)padding_to_8(blob.len));

	buffer_u64(out, profile->cold_hashes.len);
	FOR_EACH(hash, &profile->cold_hashes)
		buffer_u64(out, *hash);
	buffer_u64(out, profile->accesses.len);
	buffer_str(out, buffer_contents(&records));
	out->failed |= strings.joined.failed || records.failed || blob.failed;
}
