// A saved listing: a magic string, the format version, the root, the time, the entries, and a hash
// of all that. Numbers are LEB128, and each text follows its length.
#include <errno.h>

#include "base/io/input.h"
#include "base/io/output.h"
#include "optimize/tree/listing.h"

#define MAGIC "pgokit tree listing\n"

enum {
	FORMAT_VERSION = 1
};

// The numbers of an entry, in the order of the file.
enum field {
	FIELD_MODE,
	FIELD_HASH,
	FIELD_KIND,
	FIELD_SIZE,
	FIELD_INODE,
	FIELD_MODIFIED_SECONDS,
	FIELD_MODIFIED_NANOSECONDS,
	FIELD_STATUS_SECONDS,
	FIELD_STATUS_NANOSECONDS,
	FIELD_COUNT,
};

static void write_text(struct buffer *out, const char *text)
{
	buffer_leb(out, strlen(text));
	buffer_text(out, text);
}

static void write_entry(struct buffer *out, const struct tree_entry *entry)
{
	const uint64_t fields[FIELD_COUNT] = {
		[FIELD_MODE] = entry->mode,
		[FIELD_HASH] = entry->hash,
		[FIELD_KIND] = entry->kind,
		[FIELD_SIZE] = entry->size,
		[FIELD_INODE] = entry->inode,
		[FIELD_MODIFIED_SECONDS] = (uint64_t)entry->modified.tv_sec,
		[FIELD_MODIFIED_NANOSECONDS] = (uint64_t)entry->modified.tv_nsec,
		[FIELD_STATUS_SECONDS] = (uint64_t)entry->status_changed.tv_sec,
		[FIELD_STATUS_NANOSECONDS] = (uint64_t)entry->status_changed.tv_nsec,
	};

	write_text(out, entry->path);
	write_text(out, entry->target);
	for (size_t i = 0; i < FIELD_COUNT; i++)
		buffer_leb(out, fields[i]);
}

struct pgokit_error *tree_listing_save(const struct tree_listing *listing, const char *path)
{
	AUTO(buffer_free) struct buffer out = { 0 };

	buffer_text(&out, MAGIC);
	buffer_leb(&out, FORMAT_VERSION);
	write_text(&out, listing->root ? listing->root : "");
	buffer_leb(&out, (uint64_t)listing->started);
	FOR_EACH(entry, &listing->entries)
		write_entry(&out, entry);
	buffer_u64(&out, str_hash(buffer_contents(&out)));

	struct pgokit_error *err = buffer_error(&out);
	return err ? err : output_write(path, &out);
}

static struct pgokit_error *read_text(struct cursor *in, struct arena *arena, const char **out)
{
	uint64_t len;
	struct str text;
	struct pgokit_error *err = cursor_leb(in, &len);

	if (err || (err = cursor_bytes(in, len, &text)))
		return err;
	*out = arena_text(arena, text);
	return *out ? NULL : error_no_memory();
}

// Updating a copy removes the paths of an old listing, so none may lead out of the copy.
static bool stays_inside(const char *path)
{
	struct str name, rest = str_from(path);

	for (bool has_more = true; has_more;) {
		has_more = str_split(rest, '/', &name, &rest);
		if (!name.len || str_equal(name, str_from(".")) || str_equal(name, str_from("..")))
			return false;
	}
	return true;
}

static struct pgokit_error *read_entry(struct cursor *in, struct tree_listing *listing)
{
	const char *path = "", *target = "";
	uint64_t fields[FIELD_COUNT];
	struct pgokit_error *err = read_text(in, &listing->arena, &path);

	if (err || (err = read_text(in, &listing->arena, &target)))
		return err;
	for (size_t i = 0; i < FIELD_COUNT; i++)
		if ((err = cursor_leb(in, &fields[i])))
			return err;

	size_t len = listing->entries.len;
	if (fields[FIELD_KIND] >= TREE_KIND_COUNT || !stays_inside(path) ||
	    (len && strcmp(listing->entries.items[len - 1].path, path) >= 0))
		return cursor_error(in, "invalid entry");

	const struct tree_entry entry = {
		.path = path,
		.target = target,
		.mode = (mode_t)fields[FIELD_MODE],
		.hash = fields[FIELD_HASH],
		.kind = (enum tree_kind)fields[FIELD_KIND],
		.size = fields[FIELD_SIZE],
		.inode = fields[FIELD_INODE],
		.modified = { (time_t)fields[FIELD_MODIFIED_SECONDS],
		              (long)fields[FIELD_MODIFIED_NANOSECONDS] },
		.status_changed = { (time_t)fields[FIELD_STATUS_SECONDS],
		                    (long)fields[FIELD_STATUS_NANOSECONDS] },
	};
	return VECTOR_PUSH(&listing->entries, entry) ? NULL : error_no_memory();
}

static struct pgokit_error *read_listing(struct str bytes, const char *path,
                                         struct tree_listing *out)
{
	if (bytes.len < strlen(MAGIC) + sizeof(uint64_t) || !str_starts_with(bytes, MAGIC))
		return error_new(ERROR_INVALID, "%s is not a listing", path);
	bytes.len -= sizeof(uint64_t);
	if (load_u64(bytes.data + bytes.len, false) != str_hash(bytes))
		return error_new(ERROR_INVALID, "%s is damaged", path);

	struct cursor in = cursor_new(str_skip(bytes, strlen(MAGIC)), path, "listing");
	uint64_t version, started;
	struct pgokit_error *err = cursor_leb(&in, &version);
	if (!err && version != FORMAT_VERSION)
		return error_new(ERROR_UNSUPPORTED, "%s has another version", path);
	if (err || (err = read_text(&in, &out->arena, &out->root)) ||
	    (err = cursor_leb(&in, &started)))
		return err;
	out->started = (int64_t)started;
	while (!err && cursor_left(&in))
		err = read_entry(&in, out);
	return err;
}

struct pgokit_error *tree_listing_load(const char *path, struct tree_listing *out, bool *is_found)
{
	AUTO(input_free) struct input file = { 0 };
	struct str bytes;

	*out = (struct tree_listing){ 0 };
	struct pgokit_error *err = input_read_file(&file, path, &bytes);
	if (!err)
		err = read_listing(bytes, path, out);
	*is_found = !err;
	if (!err)
		return NULL;
	tree_listing_free(out);
	if (err->code == ERROR_NO_MEMORY || (err->code == ERROR_SYSTEM && err->errnum != ENOENT))
		return err;
	error_free(err);
	return NULL;
}
