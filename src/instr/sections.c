#include "instr/sections.h"

#include <inttypes.h>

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

static size_t padded(size_t size)
{
	return size + (size_t)padding_to_8(size);
}

static struct pgokit_error *locate_kind(struct cursor *in, struct instr_shape *shape,
                                        struct value_data *out)
{
	struct pgokit_error *err;
	uint32_t kind, sites;
	uint64_t len = 0;

	if ((err = cursor_u32(in, &kind)) || (err = cursor_u32(in, &sites)))
		return err;
	if (kind >= VALUE_KIND_COUNT || out->kinds[kind])
		return cursor_error(in, "value kind %" PRIu32 " is unknown or repeated", kind);
	out->kinds[kind] = in->next;
	if ((err = cursor_skip(in, sites + padding_to_8(sites))))
		return err;
	for (size_t site = 0; site < sites; site++)
		len += out->kinds[kind][site];
	shape->sites[kind] = sites;
	out->value_count += (size_t)len;
	return cursor_skip(in, len * VALUE_SIZE);
}

struct pgokit_error *value_data_locate(struct cursor *in, uint64_t header,
                                       struct instr_shape *shape, struct value_data *out)
{
	uint32_t size = (uint32_t)header, kinds = (uint32_t)(header >> 32);
	struct pgokit_error *err;
	struct cursor body;

	if (size < VALUE_HEADER_SIZE || size % 8 || kinds > VALUE_KIND_COUNT)
		return cursor_error(
			in, "value data cannot have %" PRIu32 " bytes and %" PRIu32 " kinds", size,
			kinds);
	if ((err = cursor_slice(in, size - VALUE_HEADER_SIZE, &body)))
		return err;
	for (; kinds; kinds--)
		if ((err = locate_kind(&body, shape, out)))
			return err;
	if (cursor_left(&body))
		return cursor_error(&body, "expected %" PRIu32 " bytes of value data, found %zu",
		                    size, size - cursor_left(&body));
	return NULL;
}

struct value_site *value_data_copy(const struct value_data *data, const struct instr_shape *shape,
                                   struct arena *arena)
{
	size_t site_count = instr_shape_site_count(shape);
	struct value_site *sites = arena_array(
		arena, 1, site_count * sizeof(*sites) + data->value_count * sizeof(*sites->items));

	if (!sites)
		return NULL;
	struct value_site *site = sites;
	struct site_value *value = (struct site_value *)(sites + site_count);
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		const uint8_t *lens = data->kinds[kind];
		for (size_t i = 0, at = padded(shape->sites[kind]); i < shape->sites[kind]; i++) {
			*site++ = (struct value_site){ value, lens[i] };
			for (size_t left = lens[i]; left; left--, at += VALUE_SIZE)
				*value++ = (struct site_value){ load_u64(lens + at, false),
					                        load_u64(lens + at + 8, false) };
		}
	}
	return sites;
}

bool value_data_list(const struct value_data *data, const struct instr_shape *shape,
                     uint32_t first_site, struct listed_values *out)
{
	if (!data->value_count)
		return true;
	if (!VECTOR_RESERVE(out, out->len + data->value_count))
		return false;
	struct listed_value *listed = out->items + out->len;
	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		const uint8_t *lens = data->kinds[kind];
		for (size_t i = 0, at = padded(shape->sites[kind]); i < shape->sites[kind];
		     i++, first_site++)
			for (size_t position = 0, len = lens[i]; position < len;
			     position++, at += VALUE_SIZE)
				*listed++ = (struct listed_value){ load_u64(lens + at, false),
					                           load_u64(lens + at + 8, false),
					                           first_site, (uint16_t)position,
					                           (uint8_t)kind };
	}
	out->len += data->value_count;
	return true;
}

size_t value_data_size(const struct instr_record *record)
{
	size_t size = VALUE_HEADER_SIZE, site_count = instr_shape_site_count(&record->shape);

	for (unsigned kind = 0; site_count && kind < VALUE_KIND_COUNT; kind++)
		if (record->shape.sites[kind])
			size += VALUE_HEADER_SIZE + padded(record->shape.sites[kind]);
	for (size_t i = 0; i < site_count; i++)
		size += record->sites[i].len * VALUE_SIZE;
	return size;
}

static char *write_kind(unsigned kind, const struct value_site *sites, uint32_t len, char *out)
{
	store_le64(out, kind | (uint64_t)len << 32);
	char *lens = out + VALUE_HEADER_SIZE;
	out = lens + padded(len);
	store_le64(out - 8, 0); // the padding
	for (size_t i = 0; i < len; i++) {
		lens[i] = (char)sites[i].len;
		for (size_t at = 0; at < sites[i].len; at++, out += VALUE_SIZE) {
			store_le64(out, sites[i].items[at].value);
			store_le64(out + 8, sites[i].items[at].count);
		}
	}
	return out;
}

char *value_data_write(const struct instr_record *record, char *out)
{
	char *end = out + VALUE_HEADER_SIZE;
	uint64_t kinds = 0;

	for (unsigned kind = 0; kind < VALUE_KIND_COUNT; kind++) {
		if (record->shape.sites[kind]) {
			kinds++;
			end = write_kind(kind, instr_record_site(record, kind, 0),
			                 record->shape.sites[kind], end);
		}
	}
	store_le64(out, (uint64_t)(end - out) | kinds << 32);
	return end;
}
