#include "instr/sections.h"

#include <inttypes.h>

enum {
	VALUE_HEADER_SIZE = 8,
	VALUE_SIZE = 16
};

struct pgokit_error *version_word_split(uint64_t word, const char *path, uint32_t *version,
                                        uint64_t *flags)
{
	*version = (uint32_t)word;
	*flags = word - *version;
	if (*flags & ~INSTR_KNOWN_FLAGS)
		return error_new(ERROR_UNSUPPORTED,
		                 "%s: header: version %" PRIu32 " with unknown flags 0x%016" PRIx64,
		                 path, *version, *flags & ~INSTR_KNOWN_FLAGS);
	return NULL;
}

struct pgokit_error *binary_ids_read(struct cursor *in, bool padded, struct instr_profile *out)
{
	struct pgokit_error *err;

	while (cursor_left(in)) {
		uint64_t size;
		struct str id;

		if ((err = cursor_u64(in, &size)) || (err = cursor_bytes(in, size, &id)))
			return err;
		if (!size)
			return cursor_error(in, "an ID has no bytes");
		// A patch release of LLVM 13 added the padding without changing the raw version, so
		// accept padding after the last ID in any case.
		uint64_t padding = padding_to_8(size);
		if ((padded || cursor_left(in) == padding) && (err = cursor_skip(in, padding)))
			return err;
		id.data = arena_copy(&out->arena, id.data, id.len, 1);
		if (!id.data || !VECTOR_PUSH(&out->binary_ids, id))
			return error_no_memory();
	}
	return NULL;
}

void binary_ids_write(const struct instr_profile *profile, struct buffer *out)
{
	FOR_EACH(id, &profile->binary_ids) {
		buffer_u64(out, id->len);
		buffer_str(out, *id);
		buffer_fill(out, 0, (size_t)padding_to_8(id->len));
	}
}

// Where one kind's data is, once its sizes have been checked.
struct kind_data {
	const uint8_t *value_counts; // one byte for each site
	const uint8_t *values;
};

static struct pgokit_error *locate_kind(struct cursor *in, struct instr_shape *shape,
                                        struct kind_data found[VALUE_KIND_COUNT], size_t *values)
{
	struct pgokit_error *err;
	uint32_t kind, sites;
	uint64_t len = 0;

	if ((err = cursor_u32(in, &kind)) || (err = cursor_u32(in, &sites)))
		return err;
	if (kind >= VALUE_KIND_COUNT || found[kind].values)
		return cursor_error(in, "value kind %" PRIu32 " is unknown or repeated", kind);
	const uint8_t *value_counts = in->next;
	if ((err = cursor_skip(in, sites + padding_to_8(sites))))
		return err;
	for (size_t site = 0; site < sites; site++)
		len += value_counts[site];
	found[kind] = (struct kind_data){ value_counts, in->next };
	shape->sites[kind] = sites;
	*values += (size_t)len;
	return cursor_skip(in, len * VALUE_SIZE);
}

static void decode_sites(const struct kind_data found[VALUE_KIND_COUNT],
                         const struct instr_shape *shape, bool big_endian, struct value_site *site)
{
	struct site_value *value = (struct site_value *)(site + instr_shape_site_count(shape));

	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		const uint8_t *bytes = found[kind].values;
		for (size_t i = 0; i < shape->sites[kind]; i++) {
			size_t len = found[kind].value_counts[i];
			*site++ = (struct value_site){ value, len };
			for (; len; len--, bytes += VALUE_SIZE)
				*value++ = (struct site_value){ load_u64(bytes, big_endian),
					                        load_u64(bytes + 8, big_endian) };
		}
	}
}

struct pgokit_error *value_data_read(struct cursor *in, struct arena *arena,
                                     struct instr_shape *shape, struct value_site **sites)
{
	struct kind_data found[VALUE_KIND_COUNT] = { 0 };
	struct pgokit_error *err;
	uint32_t size, kinds;
	size_t values = 0;

	memset(shape->sites, 0, sizeof(shape->sites));
	*sites = NULL;
	if ((err = cursor_u32(in, &size)) || (err = cursor_u32(in, &kinds)))
		return err;
	if (size == VALUE_HEADER_SIZE && !kinds)
		return NULL;
	if (size < VALUE_HEADER_SIZE || size % 8 || kinds > VALUE_KIND_COUNT)
		return cursor_error(
			in, "value data cannot have %" PRIu32 " bytes and %" PRIu32 " kinds", size,
			kinds);
	struct cursor body;
	if ((err = cursor_slice(in, size - VALUE_HEADER_SIZE, &body)))
		return err;
	for (; kinds; kinds--)
		if ((err = locate_kind(&body, shape, found, &values)))
			return err;
	if (cursor_left(&body))
		return cursor_error(&body, "expected %" PRIu32 " bytes of value data, found %zu",
		                    size, size - cursor_left(&body));
	*sites = arena_array(arena, 1,
	                     instr_shape_site_count(shape) * sizeof(struct value_site) +
	                             values * sizeof(struct site_value));
	if (!*sites)
		return error_no_memory();
	decode_sites(found, shape, in->big_endian, *sites);
	return NULL;
}

static void write_kind(const struct value_site *sites, uint32_t len, struct buffer *out)
{
	buffer_u32(out, len);
	for (size_t i = 0; i < len; i++)
		buffer_char(out, (char)sites[i].len);
	buffer_fill(out, 0, (size_t)padding_to_8(len));
	for (size_t i = 0; i < len; i++) {
		FOR_EACH(value, &sites[i]) {
			buffer_u64(out, value->value);
			buffer_u64(out, value->count);
		}
	}
}

void value_data_write(const struct instr_record *record, struct buffer *out)
{
	size_t start = out->len;
	uint64_t kinds = 0;

	buffer_u64(out, 0);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		if (record->shape.sites[kind]) {
			kinds++;
			buffer_u32(out, kind);
			write_kind(instr_record_site(record, kind, 0), record->shape.sites[kind],
			           out);
		}
	}
	out->failed |= out->len - start > UINT32_MAX;
	buffer_patch_u64(out, start, (out->len - start) | kinds << 32);
}
