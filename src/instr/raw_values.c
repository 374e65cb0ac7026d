// The value data of a raw dump, whose call targets and vtables are run-time addresses.
#include <inttypes.h>

#include "instr/raw_read.h"
#include "instr/sections.h"

struct vtable_range {
	uint64_t start, size, name_hash;
};

struct resolver {
	const struct raw_layout *layout;
	const struct table *functions; // by address, less `slide`
	uint64_t slide;
	struct vtable_range *vtables; // by start
	size_t vtable_count;
};

static int compare_vtables(const void *a, const void *b)
{
	const struct vtable_range *x = a, *y = b;

	return x->start != y->start ? COMPARE(x->start, y->start)
	                            : COMPARE(x->name_hash, y->name_hash);
}

static struct pgokit_error *read_vtables(struct raw_reader *reader, struct input *file,
                                         const struct raw_header *header, struct resolver *out)
{
	size_t record_size = raw_vtable_size(header);
	struct pgokit_error *err;
	struct str bytes;

	if (!header->sizes[RAW_VTABLES])
		return NULL;
	if ((err = input_view(file, header->offsets[RAW_VTABLES],
	                      (size_t)header->sizes[RAW_VTABLES], &bytes)))
		return err;
	if (!(out->vtables =
	              arena_array(&reader->arena, bytes.len / record_size, sizeof(*out->vtables))))
		return error_no_memory();
	for (; bytes.len; bytes = str_skip(bytes, record_size))
		out->vtables[out->vtable_count++] = (struct vtable_range){
			.name_hash = load_u64(bytes.data, header->big_endian),
			.start = raw_load_pointer(header, bytes.data + 8),
			.size = load_u32(bytes.data + 8 + header->pointer_size, header->big_endian),
		};
	mem_sort(out->vtables, out->vtable_count, sizeof(*out->vtables), compare_vtables);
	return NULL;
}

// When a shared library's records point at functions in other libraries, each part moves by its
// own distance, and the layout's table does not apply.
static struct pgokit_error *index_own_addresses(struct raw_reader *reader, struct input *file,
                                                const struct raw_header *header,
                                                struct resolver *out)
{
	struct pgokit_error *err;
	struct str records;

	table_clear(&reader->addresses);
	out->functions = &reader->addresses;
	out->slide = 0;
	if ((err = input_view(file, header->offsets[RAW_RECORDS],
	                      (size_t)header->sizes[RAW_RECORDS], &records)))
		return err;
	return raw_index_addresses(header, records, &reader->addresses);
}

static uint64_t resolve_function(const struct resolver *resolver, uint64_t address)
{
	size_t index;

	if (!table_get_index(resolver->functions, address - resolver->slide, &index))
		return 0;
	return resolver->layout->functions[index].name->hash;
}

// An object points into its vtable, not at the start.
static uint64_t resolve_vtable(const struct resolver *resolver, uint64_t address)
{
	size_t low = 0, high = resolver->vtable_count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		if (resolver->vtables[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || address - resolver->vtables[low - 1].start >= resolver->vtables[low - 1].size)
		return 0;
	return resolver->vtables[low - 1].name_hash;
}

static void resolve_sites(const struct resolver *resolver, const struct instr_shape *shape,
                          struct value_site *sites)
{
	for (size_t i = 0; i < shape->sites[VALUE_CALL_TARGET]; i++)
		FOR_EACH(target, &sites[i])
			target->value = resolve_function(resolver, target->value);
	sites += instr_shape_first_site(shape, VALUE_VTABLE);
	for (size_t i = 0; i < shape->sites[VALUE_VTABLE]; i++)
		FOR_EACH(vtable, &sites[i])
			vtable->value = resolve_vtable(resolver, vtable->value);
}

// Makes `in` cover the function's value data that starts at its position, or all that is left.
static struct pgokit_error *view_next(struct input *file, struct cursor *in)
{
	enum {
		VIEW_SIZE = 64 * 1024
	};
	struct pgokit_error *err;
	struct str bytes;

	for (;;) {
		uint64_t offset = cursor_offset(in), rest = file->size - offset;
		uint64_t size = cursor_left(in) < 8 ? 8 : load_u32(in->next, in->big_endian);
		if (min_u64(size, rest) <= cursor_left(in))
			return NULL;
		if ((err = input_view(file, offset, (size_t)min_u64(max_u64(size, VIEW_SIZE), rest),
		                      &bytes)))
			return err;
		in->start = in->next = (const uint8_t *)bytes.data;
		in->end = in->start + bytes.len;
		in->start_offset = offset;
	}
}

static struct pgokit_error *read_function(struct raw_reader *reader, struct cursor *in,
                                          const struct resolver *resolver,
                                          const struct raw_function *function,
                                          struct value_site **out)
{
	struct value_site *sites;
	struct pgokit_error *err;
	struct instr_shape found;

	if ((err = value_data_read(in, &reader->arena, &found, &sites)))
		return err;
	if (memcmp(found.sites, function->shape.sites, sizeof(found.sites)) != 0)
		return cursor_error(
			in, "the value sites of %s differ from its record: expected %zu, found %zu",
			function->name->text, instr_shape_site_count(&function->shape),
			instr_shape_site_count(&found));
	resolve_sites(resolver, &function->shape, sites);
	*out = sites;
	return NULL;
}

struct pgokit_error *raw_read_values(struct raw_reader *reader, struct input *file,
                                     const struct raw_header *header,
                                     struct raw_placement placement, struct raw_dump *dump,
                                     uint64_t *offset, size_t *done)
{
	const struct raw_layout *layout = dump->layout;
	struct resolver resolver = { layout, &layout->by_address, placement.slide, NULL, 0 };
	struct cursor in = cursor_new(str_from(""), file->path, "value data");
	struct pgokit_error *err;

	*done = 0;
	in.start_offset = *offset;
	in.big_endian = header->big_endian;
	if ((err = read_vtables(reader, file, header, &resolver)) ||
	    (!placement.is_uniform && (err = index_own_addresses(reader, file, header, &resolver))))
		return err;
	for (size_t i = 0; i < layout->with_sites.len; i++, ++*done) {
		const struct raw_function *function =
			&layout->functions[layout->with_sites.items[i]];
		if ((err = view_next(file, &in)) ||
		    (err = read_function(reader, &in, &resolver, function, &dump->sites[i])))
			return err;
	}
	*offset = cursor_offset(&in);
	return NULL;
}
